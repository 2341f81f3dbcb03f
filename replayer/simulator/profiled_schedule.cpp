#include "replayer/simulator/profiled_schedule.h"

#include "traces/model/ordering.h"
#include "traces/model/recorded_times.h"

namespace gpurr::sim {
namespace {

// Between two pieces of queued work, a gap up to this long is the GPU's own. The longest come with a change of engine.
constexpr SimTime kLongestOwnGap = 25'000;
// Work that was issued this long before its turn had reached the GPU by then.
constexpr SimTime kTimeToReachGpu = 5000;

bool isLaidEndToEnd(const Repetition& times, const Trace& trace) {
  std::optional<Interval> previous;
  for (uint64_t id = 0; id < times.intervals().size(); ++id) {
    if (!trace.operations[id].isWork()) continue;
    const std::optional<Interval>& interval = times.intervals()[id];
    if (interval && previous && interval->start != previous->end) return false;
    previous = interval;
  }
  return true;
}

class Explainer {
 public:
  Explainer(const Repetition& times, const Trace& trace)
      : times_(times),
        trace_(trace),
        ordering_(trace.streams),
        streamFree_(trace.streams.size()),
        finished_(trace.operations.size()),
        schedule_{std::vector<ProfiledSchedule::Entry>(trace.operations.size())} {}

  ProfiledSchedule schedule() && {
    // The offset between the two clocks is not stored, but no work began before it was issued.
    std::optional<SimTime> ahead;
    trace_.forEachOperation([&](OperationId id, const Operation& operation) {
      if (!operation.isWork() || !times_[id]) return;
      const SimTime lead = asSimTime(operation.issued) - asSimTime(times_[id]->start) + asSimTime(kGapBeforeKernel);
      ahead = std::max(ahead.value_or(lead), lead);
    });
    schedule_.hostAhead = ahead.value_or(0);
    trace_.forEachOperation([&](OperationId id, const Operation& operation) { add(id, operation); });
    return std::move(schedule_);
  }

 private:
  void add(OperationId id, const Operation& operation) {
    const std::vector<OperationId> after = ordering_.advance(id, operation);
    if (!operation.isWork()) return;
    SimTime& streamFree = streamFree_[number(operation.stream)];
    SimTime ready = streamFree;
    for (const OperationId earlier : after) ready = std::max(ready, finished_[number(earlier)]);
    const std::optional<Interval> interval = times_[id];
    finished_[number(id)] = streamFree = interval ? std::max(ready, asSimTime(interval->end)) : ready;
    if (!interval) return;

    const SimTime start = asSimTime(interval->start);
    if (operation.isLaunch() && start + asSimTime(kGapBeforeKernel) < ready) ++schedule_.earlyStarts;
    schedule_.byOperation[number(id)] = explain(id, ready, start);
    if (streamFree_.size() > 1) ends_.insert_or_assign(ends_.end(), streamFree, id);
  }

  ProfiledSchedule::Entry explain(OperationId id, SimTime ready, SimTime start) {
    const SimTime issued = asSimTime(trace_[id].issued) - schedule_.hostAhead;
    if (start - ready <= kLongestOwnGap && issued + kTimeToReachGpu <= ready) return {ready};

    const auto later = ends_.upper_bound(start);
    if (later != ends_.begin()) {
      const auto [end, other] = *std::prev(later);
      if (end > ready && start - end <= kLongestOwnGap && issued + kLongestOwnGap <= end) {
        schedule_.unnamedWaits.emplace_back(other, id);
        return {end};
      }
    }
    const SimTime began = start - asSimTime(kGapBeforeKernel);
    if (began <= ready) return {ready};
    return {began, std::max(0.0, began - issued)};
  }

  const Repetition& times_;
  const Trace& trace_;
  Ordering ordering_;
  std::vector<SimTime> streamFree_;
  std::vector<SimTime> finished_;        // by operation
  std::map<SimTime, OperationId> ends_;  // of the work that has been issued so far
  ProfiledSchedule schedule_;
};

}  // namespace

std::optional<ProfiledSchedule> scheduleOf(const Run& run, const Trace& trace) {
  if (run.info.origin != RunOrigin::profiler || run.repetitions.empty() || isLaidEndToEnd(*run.typical(), trace))
    return std::nullopt;
  return Explainer(*run.typical(), trace).schedule();
}

}  // namespace gpurr::sim
