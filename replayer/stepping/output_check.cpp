#include "replayer/stepping/output_check.h"

#include "gpu/kernel_name.h"
#include "replayer/float_encoding.h"
#include "replayer/spread.h"
#include "replayer/stepping/paused_replay.h"
#include "support/diagnostics.h"

namespace gpurr::inline replayer {
namespace {

constexpr size_t kMostReplays = 8 * Spread::kLeastReplays;
constexpr size_t kMostPiecesOfReplays = 4096;

std::set<PieceId> piecesOf(std::span<const PieceBytes> some, const PieceBytes& more) {
  std::set<PieceId> pieces;
  for (const auto& [id, bytes] : more) pieces.insert(id);
  for (const PieceBytes& outputs : some) {
    for (const auto& [id, bytes] : outputs) pieces.insert(id);
  }
  return pieces;
}

class OutputChecker {
 public:
  OutputChecker(SteppedJob& job, const Setting& setting)
      : job_(job.job()), replay_(job, {&setting, 1}), tolerances_(job_.tolerances) {}

  OutputCheck run() && {
    const Trace& recorded = replay_.trace();
    const Trace& renewed = *job_.members.back().trace;
    const LaunchNumbers numbers(recorded);
    std::map<std::string, uint64_t> idle;  // by kernel, its launches that changed nothing
    std::set<std::string> active;
    for (uint64_t index = 0; index < numbers.count(); ++index) {
      const OperationId id = numbers.operationOf(index);
      const FunctionId function = recorded[id].as<Launch>()->function;
      if (recorded[function] == renewed[function] || isSkipped(index, numbers.count())) continue;
      replay_.advanceTo(id);
      const PieceChecksums ofNewCode = replay_.outputChecksums({.member = 1});
      const PieceChecksums ofOldCode = replay_.outputChecksums();
      // Without a pointer, a kernel has nowhere to leave a result that was there already.
      if (!ofOldCode.empty() || replay_.pointersIn(replay_.launch().arguments).empty())
        active.insert(recorded[function].name);
      if (ofNewCode != ofOldCode) {
        ++judge(ofOldCode);
      } else {
        ++(ofOldCode.empty() ? idle[recorded[function].name] : check_.identical);
      }
      if (check_.different > 0 && !check_.firstDifferent) check_.firstDifferent = index;
    }
    for (const auto& [kernel, launches] : idle) {
      (active.contains(kernel) ? check_.identical : check_.unchecked) += launches;
      if (!active.contains(kernel)) check_.notes.push_back(diagnostics::uncheckedNoOutputs(shortName(kernel)));
    }
    if (tooNoisy_ > 0) check_.notes.push_back(diagnostics::uncheckedLaunchOutputs(tooNoisy_));
    check_.unchecked += tooNoisy_;
    if (check_.firstDifferent) {
      check_.notes.push_back(diagnostics::launchOutputsDiffer(
          check_.different, check_.launches(), describeWork(recorded, numbers.operationOf(*check_.firstDifferent))));
    }
    return std::move(check_);
  }

 private:
  bool isSkipped(uint64_t index, uint64_t launches) const {
    return std::ranges::any_of(job_.members.front().launches.skipped, [&](int64_t skipped) {
      return index == (skipped < 0 ? launches + skipped : static_cast<uint64_t>(skipped));
    });
  }

  // Gives the count that the launch belongs to.
  uint64_t& judge(const PieceChecksums& ofOldCode) {
    const PieceBytes actual = replay_.outputs({.member = 1});
    std::vector<PieceBytes> replays = {replay_.outputs()};
    bool isClose = true;
    bool isIdentical = true;
    for (const PieceId piece : piecesOf(replays, actual)) {
      const ByteView ours = replay_.after(piece, actual);
      const ByteView theirs = replay_.after(piece, replays.front());
      isIdentical = isIdentical && std::ranges::equal(ours, theirs);
      isClose = measure(ours, theirs) && isClose;
    }
    if (isClose && !isIdentical) return check_.close;

    bool oldCodeVaries = false;
    for (size_t left = Spread::kLeastReplays; left > 0 && !oldCodeVaries; --left)
      oldCodeVaries = replay_.outputChecksums() != ofOldCode;
    if (oldCodeVaries) return judgeBySpread(actual, replays);
    // The checksums differed a moment ago. That is the new code's own variation, unless it only stores its globals'
    // addresses, in which case it repeats them.
    const bool newCodeRepeats =
        isIdentical && replay_.outputChecksums({.member = 1}) != ofOldCode && replay_.outputs({.member = 1}) == actual;
    return newCodeRepeats ? check_.identical : check_.different;
  }

  uint64_t& judgeBySpread(const PieceBytes& actual, std::vector<PieceBytes>& replays) {
    for (size_t wanted = Spread::kLeastReplays;; wanted *= 2) {
      while (replays.size() < wanted) replays.push_back(replay_.outputs());
      Spread spread(replays.size());
      const std::set<PieceId> pieces = piecesOf(replays, actual);
      for (const PieceId piece : pieces) {
        std::vector<ByteView> samples;
        for (const PieceBytes& outputs : replays) samples.push_back(replay_.after(piece, outputs));
        spread.add(replay_.after(piece, actual), samples);
      }
      const Spread::Verdict verdict = spread.judge();
      if (verdict == Spread::Verdict::within) return check_.withinSpread;
      const bool mayYetPass = verdict != Spread::Verdict::tooWide && verdict != Spread::Verdict::clock;
      if (mayYetPass && wanted < kMostReplays && 2 * wanted * pieces.size() <= kMostPiecesOfReplays) continue;
      return verdict == Spread::Verdict::outside ? check_.different : tooNoisy_;
    }
  }

  // Each eight bytes count as the type that suits them best. Says whether all are within its bound.
  bool measure(ByteView actual, ByteView expected) {
    bool isClose = true;
    for (size_t at = 0; at < actual.size(); at += sizeof(uint64_t)) {
      const uint64_t ours = wordAt(actual, at);
      const uint64_t theirs = wordAt(expected, at);
      if (ours == theirs) continue;
      if (tolerances_.empty()) {
        for (const auto type :
             {Tolerance::Type::f16, Tolerance::Type::bf16, Tolerance::Type::f32, Tolerance::Type::f64})
          noteError(type, errorBetween(ours, theirs, type));
        isClose = false;
        continue;
      }
      const Tolerance& best = *std::ranges::min_element(tolerances_, {}, [&](const Tolerance& tolerance) {
        const double error = errorBetween(ours, theirs, tolerance.type);
        return std::pair(error > tolerance.bound, error);
      });
      const double error = errorBetween(ours, theirs, best.type);
      noteError(best.type, error);
      isClose = isClose && error <= best.bound;
    }
    return isClose;
  }

  void noteError(Tolerance::Type type, double error) {
    check_.largestErrors[type] = std::max(check_.largestErrors[type], error);
  }

  const Job& job_;
  PausedReplay replay_;
  const std::vector<Tolerance>& tolerances_;
  OutputCheck check_;
  uint64_t tooNoisy_ = 0;
};

}  // namespace

OutputCheck checkOutputs(SteppedJob& job, const Setting& setting) { return OutputChecker(job, setting).run(); }

}  // namespace gpurr::inline replayer
