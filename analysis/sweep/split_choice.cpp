#include "analysis/sweep/split_choice.h"

namespace gpurr::inline analysis {
namespace {

using Split = SplitSearch::Split;

// The largest fraction of its target that a member takes.
double strainOf(const Split& split, const SplitSearch& search, bool withError = false) {
  double strain = 0;
  for (size_t member = 0; member < split.shares.size(); ++member) {
    const SplitSearch::Share& share = split.shares[member];
    const std::optional<Target>& target = search.targets[member];
    if (target) strain = std::max(strain, ratioOf(share.judged, target->time) + (withError ? share.expectedError : 0));
  }
  return strain;
}

double costOf(const Split& split, const SplitSearch& search) {
  const auto& [first, second] = search.targets;
  if (first && second) return strainOf(split, search);
  return search.hasTargets() ? split.shares[first ? 1 : 0].slowdown : split.worstSlowdown();
}

template <class IsAllowed, class Cost>
std::optional<size_t> cheapest(const SplitSearch& search, const IsAllowed& isAllowed, const Cost& cost) {
  std::optional<size_t> best;
  for (size_t index = 0; index < search.splits.size(); ++index) {
    const Split& split = search.splits[index];
    if (split.obstacle || !isAllowed(split, search)) continue;
    if (!best || cost(split, search) < cost(search.splits[*best], search)) best = index;
  }
  return best;
}

// Predicted splits count too, unless some were confirmed.
std::optional<size_t> bestMeasuredThat(bool (*isGoodEnough)(const Split&, const SplitSearch&),
                                       const SplitSearch& search) {
  const auto isAllowed = [&](const Split& split, const SplitSearch& all) {
    return (split.isMeasured || !all.isConfirmed) && isGoodEnough(split, all);
  };
  return cheapest(search, isAllowed, costOf);
}

// The driver's steps, as cuda.h gives them for cuDevSmResourceSplitByCount.
bool suitsGreenContexts(const Split& split, const SplitSearch& search) {
  const uint32_t major = search.device.profile[Attribute::computeMajor];
  const uint32_t step = major >= 9 ? 8 : 2;
  const uint32_t least = major == 8 ? 4 : step;
  const uint32_t sms = split.shares[0].sms;
  return sms >= least && sms % step == 0;
}

}  // namespace

bool meetsTargets(const Split& split, const SplitSearch& search) {
  return !split.obstacle && strainOf(split, search) <= 1;
}

bool meetsTargetsSafely(const Split& split, const SplitSearch& search) {
  return !split.obstacle && strainOf(split, search, /*withError=*/true) <= 1;
}

std::optional<size_t> bestSplit(const SplitSearch& search) { return bestMeasuredThat(meetsTargets, search); }

std::optional<size_t> bestSafeSplit(const SplitSearch& search) { return bestMeasuredThat(meetsTargetsSafely, search); }

std::optional<size_t> bestSplitForGreenContexts(const SplitSearch& search) {
  const auto bestThat = [&](auto isGoodEnough) {
    const auto isAllowed = [&](const Split& split, const SplitSearch& all) {
      return suitsGreenContexts(split, all) && isGoodEnough(split, all);
    };
    return cheapest(search, isAllowed, costOf);
  };
  const std::optional<size_t> safe = bestThat(meetsTargetsSafely);
  return safe ? safe : bestThat(meetsTargets);
}

std::optional<size_t> closestSplit(const SplitSearch& search) {
  return cheapest(
      search, [](const Split&, const SplitSearch&) { return true; },
      [](const Split& split, const SplitSearch& all) { return strainOf(split, all); });
}

}  // namespace gpurr::inline analysis
