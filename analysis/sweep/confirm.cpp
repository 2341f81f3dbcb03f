#include "analysis/sweep/confirm.h"

#include <cmath>
#include <numeric>

#include "analysis/sweep/split_choice.h"
#include "analysis/sweep/until_interrupted.h"

namespace gpurr::inline analysis {
namespace {

using Split = SplitSearch::Split;
using Share = SplitSearch::Share;

// The last try leaves this much room, if no measured split has met the targets yet.
constexpr double kMarginOfLastTry = 0.04;

Nanoseconds scaled(Nanoseconds time, double factor) {
  return Nanoseconds(std::llround(static_cast<double>(time.count()) * factor));
}

class Confirmer {
 public:
  // `predicted` has every split that may be measured, by size.
  Confirmer(const SplitSearch& predicted, SplitSearch& search) : predicted_(predicted), search_(search) {
    search_.splits = predicted.splits;
    correct();
  }

  void confirm(LoadedJob& gpu, const SweepOptions& options, uint32_t count) {
    for (uint32_t left = count; left > 0; --left) {
      const std::optional<size_t> next = mostPromising(left == 1);
      if (!next || search_.splits[*next].isMeasured) return;
      interruptionPoint();
      measureSplit(gpu, options, search_, search_.splits[*next]);
      correct();
    }
  }

 private:
  std::optional<size_t> mostPromising(bool isLastTry) const {
    SplitSearch hoped = search_;
    const auto isAnAnswer = [&](const Split& split) { return split.isMeasured && meetsTargets(split, search_); };
    const bool needsMargin = isLastTry && std::ranges::none_of(search_.splits, isAnAnswer);
    for (Split& split : hoped.splits) {
      for (Share& share : split.shares) share.expectedError = needsMargin ? kMarginOfLastTry : 0;
    }
    if (const std::optional<size_t> safe = bestSafeSplit(hoped)) return safe;
    const std::optional<size_t> best = bestSplit(hoped);
    return best ? best : closestSplit(hoped);
  }

  // What was measured over what was predicted: between the nearest measured sizes, or else at the nearest.
  double correctionOf(size_t index, size_t member, Nanoseconds Share::* time) const {
    std::optional<size_t> below;
    std::optional<size_t> above;
    for (size_t other = 0; other < search_.splits.size() && !above; ++other) {
      if (search_.splits[other].isMeasured) (other < index ? below : above) = other;
    }
    const auto at = [&](size_t measured) {
      return ratioOf(search_.splits[measured].shares[member].*time, predicted_.splits[measured].shares[member].*time);
    };
    if (!below) return above ? at(*above) : ratioOf(search_.alone[member], predicted_.alone[member]);
    if (!above) return at(*below);
    return std::lerp(at(*below), at(*above),
                     static_cast<double>(index - *below) / static_cast<double>(*above - *below));
  }

  void correct() {
    for (size_t index = 0; index < search_.splits.size(); ++index) {
      Split& split = search_.splits[index];
      if (split.isMeasured || split.obstacle) continue;
      for (size_t member = 0; member < split.shares.size(); ++member) {
        Share& share = split.shares[member];
        for (const auto time : {&Share::time, &Share::judged})
          share.*time = scaled(predicted_.splits[index].shares[member].*time, correctionOf(index, member, time));
        share.slowdown = ratioOf(share.time, search_.alone[member]);
      }
    }
  }

  const SplitSearch& predicted_;
  SplitSearch& search_;
};

// Measurements can move the answer far from the sizes that the simulator looked at closely.
SplitSearch predictEverySize(LoadedJob& simulator, SweepOptions options) {
  options.sizes.resize(simulator.device().topology.smCount() - 1);
  std::iota(options.sizes.begin(), options.sizes.end(), 1);
  return searchSplits(simulator, options);
}

}  // namespace

SplitSearch predictAndConfirm(LoadedJob& simulator, LoadedJob& gpu, const SweepOptions& options, uint32_t count) {
  SplitSearch predicted = searchSplits(simulator, options);
  if (predicted.wasInterrupted) return predicted;

  SplitSearch search;
  const bool isWhole = untilInterrupted(options.isInterrupted, [&] {
    search = measureUnsplit(gpu, options);
    if (!search.shared.isMeasured) return;
    const SplitSearch candidates = options.sizes.empty() ? predictEverySize(simulator, options) : predicted;
    interruptionPoint();
    Confirmer(candidates, search).confirm(gpu, options, count);
  });
  if (std::ranges::none_of(search.splits, &Split::isMeasured)) {
    predicted.wasInterrupted = !isWhole;
    return predicted;
  }

  std::erase_if(search.splits, [&](const Split& split) {
    const auto isSame = [&](const Split& other) { return other.shares[0].partition == split.shares[0].partition; };
    return !split.isMeasured && std::ranges::none_of(predicted.splits, isSame);
  });
  search.wasInterrupted = !isWhole;
  search.isConfirmed = true;
  if (predicted.best) search.predictedBest = predicted.splits[*predicted.best].shares[0].partition;
  search.best = bestSplit(search);
  search.recommended = bestSafeSplit(search);
  return search;
}

}  // namespace gpurr::inline analysis
