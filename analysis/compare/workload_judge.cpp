#include "analysis/compare/workload_judge.h"

#include <cmath>

#include "analysis/compare/caveats.h"
#include "analysis/compare/tally.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/model/exit_status.h"

namespace gpurr::inline analysis {
namespace {

using Row = Comparison::Row;
using Work = std::vector<OperationId>;

// Added work fails a comparison if it takes this share of what the total may change by.
constexpr double kShareOfAddedWork = 0.1;
// Where there are times, copies may grow by this much whatever their size.
constexpr uint64_t kTrivialBytes = kMiB;
// The host's pace moves the overlap of a recording, so a smaller loss than this share of the work is not doubted.
constexpr double kNoticeableOverlap = 0.1;

void breach(Row& row, std::string text) {
  row.breaches.push_back(std::move(text));
  if (!row.failsComparison()) row.verdict = Verdict::worse;
  row.isJudged = true;
}

uint64_t bytesOfWork(const Work& work, const Trace& trace) {
  uint64_t bytes = 0;
  for (const OperationId id : work) bytes += bytesMovedBy(trace[id]);
  return bytes;
}

double wavesOf(const Work& work, const Structure& side) {
  double waves = 0;
  for (const OperationId id : work) {
    const LaunchKind* kind = side.kinds[id];
    if (kind != nullptr && kind->footprint.contains(Resource::waves)) waves += kind->footprint.at(Resource::waves);
  }
  return waves;
}

Work withoutTime(Work work, const Run& run) {
  std::erase_if(work, [&](OperationId id) { return run.repetitions.front()[id].has_value(); });
  return work;
}

// A replay keeps the times at which the program issued its work, and no second recording repeats those.
bool areOfOneRecording(const Trace& first, const Trace& second) {
  return first.origin.command == second.origin.command &&
         first.origin.createdUnixSeconds == second.origin.createdUnixSeconds &&
         std::ranges::equal(first.operations, second.operations, {}, &Operation::issued, &Operation::issued);
}

class WorkloadJudge {
 public:
  WorkloadJudge(const Structure& before, const Structure& after, const Criteria& criteria, LimitFinder& limits,
                Comparison& result)
      : before_(before),
        after_(after),
        limits_(limits),
        result_(result),
        areRecordedAlike_((traceBefore().origin.kind == Origin::Kind::imported) ==
                          (traceAfter().origin.kind == Origin::Kind::imported)),
        areTimedAlike_(result.judgesTimes && before.measured.run.info.origin == after.measured.run.info.origin),
        judgesParts_(!result.judgesTimes || criteria.grouping == Grouping::kernel),
        launchesMayGrow_(criteria.limits.total.resources.contains(Resource::launches)) {}

  WorkloadFindings judge(const Alignment& alignment, const Judge& times) && {
    for (size_t index = 0; index < alignment.groups.size(); ++index)
      judgeGroup(alignment.groups[index], result_.kernels[index]);
    if (!launchesMayGrow_ && judgesParts_) judgeAddedWork(times);
    if (result_.whole.verdict != Verdict::faster) doubtUnpaired(result_, unpaired_, findings_.doubtsAboutPassing);
    judgeHostWaits();
    judgeOverlap();
    judgeExitStatus();
    return std::move(findings_);
  }

 private:
  const Trace& traceBefore() const { return before_.measured.trace; }
  const Trace& traceAfter() const { return after_.measured.trace; }

  void judgeGroup(const Alignment::Group& group, Row& row) {
    const Bounds bounds = limits_.boundsOf(group.name, group.formerName);
    if (bounds.ignore.value_or(false)) return;
    const bool isKernel = !row.before.footprint.empty() || !row.after.footprint.empty();
    if (isKernel && group.pairs.empty()) unpaired_.push_back(row);
    if (!isKernel) judgeTransfers(group, row, bounds);
    if (bounds.resources.contains(Resource::launches)) return;
    if (isKernel || areRecordedAlike_) {
      removed_.insert(removed_.end(), group.removed.begin(), group.removed.end());
      added_.insert(added_.end(), group.added.begin(), group.added.end());
    }
    // The row's own waves are those of its largest launch, and do not show that a smaller one grew.
    if (result_.judgesTimes || !row.breaches.empty() || !group.added.empty() ||
        bounds.resources.contains(Resource::waves))
      return;
    const double first = wavesOf(group.before(), before_);
    if (const double second = wavesOf(group.after(), after_); second > first)
      breach(row, format("waves of all its launches {:.0f} -> {:.0f}", first, second));
  }

  void judgeTransfers(const Alignment::Group& group, Row& row, const Bounds& bounds) {
    const uint64_t first = bytesOfWork(group.before(), traceBefore());
    const uint64_t second = bytesOfWork(group.after(), traceAfter());
    if (first != second) row.reasons.push_back({"bytes", formatSize(first), formatSize(second)});
    if (!areRecordedAlike_ || !judgesParts_ || (first == 0 && second == 0)) return;
    const double share = bounds.threshold.value_or(result_.threshold);
    const double tolerated =
        result_.judgesTimes ? std::max(share * static_cast<double>(first), 1.0 * kTrivialBytes) : 0;
    if (second > first && static_cast<double>(second - first) > tolerated)
      breach(row, format("bytes {} -> {}", formatSize(first), formatSize(second)));
    holdCount(row, bounds, /*mayGrow=*/result_.judgesTimes || launchesMayGrow_);
  }

  static void holdCount(Row& row, const Bounds& bounds, bool mayGrow) {
    if (row.after.count <= row.before.count) return;  // so a pattern that was meant for kernels cannot fail it
    if (const auto most = bounds.resources.find(Resource::launches); most != bounds.resources.end()) {
      if (static_cast<double>(row.after.count) > most->second)
        breach(row, format("count {}, and max_launches is {:.0f}", row.after.count, most->second));
    } else if (!mayGrow) {
      breach(row, format("count {} -> {}", row.before.count, row.after.count));
    }
  }

  // Work that has no counterpart is judged together, against the work that it may have replaced.
  void judgeAddedWork(const Judge& times) {
    if (added_.empty()) return;
    if (!result_.judgesTimes) return judgeWaves(removed_, added_);
    if (!areTimedAlike_ || result_.whole.verdict == Verdict::faster) return;
    // A recording times a graph as a whole, and not its nodes.
    judgeWaves(withoutTime(removed_, before_.measured.run), withoutTime(added_, after_.measured.run));
    const Tally first(removed_, before_.measured.run);
    const Tally second(added_, after_.measured.run);
    Row together;
    times.judgePart(together, {first.sums, second.sums, second.count}, {}, result_.kernels.size());
    const double least = kShareOfAddedWork * result_.threshold * static_cast<double>(result_.whole.before.time.count());
    if (together.verdict != Verdict::slower || static_cast<double>((second.median() - first.median()).count()) <= least)
      return;
    breach(result_.whole, format("the added work takes {}{}", formatDuration(second.median()),
                                 removed_.empty() ? "" : ", and the removed work " + formatDuration(first.median())));
  }

  void judgeWaves(const Work& removed, const Work& added) {
    const double first = wavesOf(removed, before_);
    if (const double second = wavesOf(added, after_); second > first && result_.whole.breaches.empty())
      breach(result_.whole, format("waves of the removed and the added launches {:.0f} -> {:.0f}", first, second));
  }

  void judgeHostWaits() {
    const Bounds bounds = limits_.boundsOf(kHostWaitRow, "");
    Row row{kHostWaitRow, {}, {before_.afterHostWaits.size()}, {after_.afterHostWaits.size()}};
    if (!areRecordedAlike_) return;
    if (!bounds.ignore.value_or(false)) holdCount(row, bounds, /*mayGrow=*/!judgesParts_);
    findings_.hasMoreHostWaits = row.after.count > row.before.count;
    if (row.before.count != row.after.count) result_.kernels.push_back(std::move(row));
  }

  void judgeOverlap() {
    if (!result_.judgesTimes || after_.measured.run.info.origin == RunOrigin::borrowed) return judgeChains();
    const double first = before_.activity.overlappedShare();
    const double second = after_.activity.overlappedShare();
    if (!areTimedAlike_ || first - second <= std::max(kNoticeableOverlap, result_.threshold)) return;
    if (after_.activity.overlapped >= before_.activity.overlapped) return;  // other work grew around it
    const auto busy = [](const Structure& side) { return static_cast<double>(side.activity.busy.count()); };
    if (busy(after_) <= (1 + result_.threshold) * busy(before_)) return;
    findings_.hasLostOverlap = true;
    if (!result_.judgesWork) return;  // the total shows it
    findings_.doubtsAboutPassing.push_back(
        diagnostics::overlapWasLost(std::lround(100 * first), std::lround(100 * second)));
  }

  // Without true times, overlap shows in how much of the work has to wait for other work.
  void judgeChains() {
    if (!areRecordedAlike_ || traceBefore().streams.size() < 2) return;
    try {
      const uint64_t first = longestChainOf(traceBefore());
      const uint64_t second = longestChainOf(traceAfter());
      if (second <= first + result_.edits.added ||
          static_cast<double>(second) <= (1 + result_.threshold) * static_cast<double>(first))
        return;
      findings_.hasLostOverlap = true;
      breach(result_.whole, format("launches, copies and fills that must run in turn {} -> {}", first, second));
    } catch (const Error& error) {
      findings_.doubtsAboutPassing.push_back(diagnostics::overlapNotJudged(error.what()));
    }
  }

  void judgeExitStatus() {
    const std::optional<Diagnostic> first = failureOfProgram(traceBefore());
    const std::optional<Diagnostic> second = failureOfProgram(traceAfter());
    if (!first && !second) return;
    if (first == second && areOfOneRecording(traceBefore(), traceAfter())) {
      result_.notes.push_back(first->about(traceBefore().name));
    } else if (!first && second->code() == DiagnosticCode::programFailed) {
      findings_.hasNewlyFailed = true;
      breach(result_.whole, second->text());
    } else {
      if (first) findings_.doubtsAboutAll.push_back(first->about(traceBefore().name));
      if (second) findings_.doubtsAboutAll.push_back(second->about(traceAfter().name));
    }
  }

  const Structure& before_;
  const Structure& after_;
  LimitFinder& limits_;
  Comparison& result_;
  bool areRecordedAlike_;  // a profile lists other copies and waits than a recording does
  bool areTimedAlike_;
  bool judgesParts_;
  bool launchesMayGrow_;
  Work removed_;  // these three leave out what the limits excuse
  Work added_;
  std::vector<Row> unpaired_;
  WorkloadFindings findings_;
};

}  // namespace

WorkloadFindings judgeWorkload(const Structure& before, const Structure& after, const Alignment& alignment,
                               const Criteria& criteria, const Judge& judge, LimitFinder& limits, Comparison& result) {
  return WorkloadJudge(before, after, criteria, limits, result).judge(alignment, judge);
}

}  // namespace gpurr::inline analysis
