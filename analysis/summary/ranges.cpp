#include "analysis/summary/ranges.h"

#include <algorithm>

namespace gpurr::inline analysis {
namespace {

template <class Visit>
void forEachOperationIn(const Range& range, const Trace& trace, const Visit& visit) {
  for (uint64_t id = number(range.first); id < number(range.end); ++id) {
    if (!range.thread || trace.operations[id].thread == range.thread) visit(OperationId{id});
  }
}

}  // namespace

std::vector<OperationId> workIn(const Range& range, const Trace& trace) {
  std::vector<OperationId> work;
  forEachOperationIn(range, trace, [&](OperationId id) {
    if ((trace[id].isWork() || trace[id].as<GraphLaunch>() != nullptr) && !trace[id].isUntimed) work.push_back(id);
  });
  return work;
}

std::optional<Interval> spanOf(const std::vector<OperationId>& work, const Repetition& times) {
  std::optional<Interval> span;
  for (const OperationId id : work) {
    const std::optional<Interval> one = times[id];
    if (one) span = span ? Interval{std::min(span->start, one->start), std::max(span->end, one->end)} : one;
  }
  return span;
}

std::vector<const Range*> innermostRanges(const Trace& trace) {
  std::vector<const Range*> innermost(trace.operations.size());
  for (const Range& range : trace.ranges) {
    forEachOperationIn(range, trace, [&](OperationId id) {
      const Range*& known = innermost[number(id)];
      if (known == nullptr || range.time.start > known->time.start) known = &range;
    });
  }
  return innermost;
}

std::vector<KernelTime> rangeTimes(const Trace& trace, const Run& run) {
  std::map<std::string, KernelTime> byName;
  for (const Range& range : trace.ranges) {
    KernelTime& entry = byName[range.name];
    ++entry.count;
    forEachOperationIn(range, trace, [&](OperationId id) { entry.time += run.durationOf(id).value_or(Nanoseconds()); });
  }
  return largestFirst(byName);
}

}  // namespace gpurr::inline analysis
