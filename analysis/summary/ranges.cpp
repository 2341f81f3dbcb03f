#include "analysis/summary/ranges.h"

#include <algorithm>

#include "support/source_range.h"

namespace gpurr::inline analysis {
namespace {

template <class Visit>
void forEachOperationIn(const Range& range, const Trace& trace, const Visit& visit) {
  for (uint64_t id = number(range.first); id < number(range.end); ++id) {
    if (!range.thread || trace.operations[id].thread == range.thread) visit(OperationId{id});
  }
}

std::vector<const Range*> innermostWhere(const Trace& trace, bool namesSource) {
  std::vector<const Range*> innermost(trace.operations.size());
  std::vector<const Range*> waiting;
  waiting.reserve(trace.ranges.size());
  for (const Range& range : trace.ranges) {
    if ((range.domain == kSourceDomain) == namesSource) waiting.push_back(&range);
  }
  if (waiting.empty()) return innermost;
  std::ranges::sort(waiting, std::greater{}, &Range::first);

  // Heaps with the range that began last on top. One that has ended is dropped when it comes to the top.
  const auto isOuter = [](const Range* one, const Range* other) {
    return std::pair(one->time.start, other) < std::pair(other->time.start, one);
  };
  std::map<std::optional<uint32_t>, std::vector<const Range*>> openOnThread;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    for (; !waiting.empty() && waiting.back()->first <= id; waiting.pop_back()) {
      std::vector<const Range*>& open = openOnThread[waiting.back()->thread];
      open.push_back(waiting.back());
      std::ranges::push_heap(open, isOuter);
    }
    const Range*& known = innermost[number(id)];
    for (const auto& thread : {std::optional(operation.thread), std::optional<uint32_t>()}) {
      std::vector<const Range*>& open = openOnThread[thread];
      for (; !open.empty() && open.front()->end <= id; open.pop_back()) std::ranges::pop_heap(open, isOuter);
      if (!open.empty() && (known == nullptr || isOuter(known, open.front()))) known = open.front();
    }
  });
  return innermost;
}

}  // namespace

std::vector<OperationId> workIn(const Range& range, const Trace& trace) {
  std::vector<OperationId> work;
  forEachOperationIn(range, trace, [&](OperationId id) {
    if ((trace[id].isWork() || trace[id].as<GraphLaunch>() != nullptr) && !trace[id].isUntimed) work.push_back(id);
  });
  return work;
}

std::vector<OperationId> workIn(std::vector<const Range*> ranges, const Trace& trace) {
  std::ranges::sort(ranges, {}, &Range::first);
  std::map<std::optional<uint32_t>, OperationId> reachedOnThread;
  std::vector<OperationId> work;
  for (const Range* range : ranges) {
    OperationId& reached = reachedOnThread[range->thread];
    const Range fresh{.thread = range->thread, .first = std::max(range->first, reached), .end = range->end};
    std::ranges::copy(workIn(fresh, trace), std::back_inserter(work));
    reached = std::max(reached, range->end);
  }
  if (!std::ranges::is_sorted(work)) std::ranges::sort(work);
  work.erase(std::ranges::unique(work).begin(), work.end());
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

std::vector<const Range*> innermostRanges(const Trace& trace) { return innermostWhere(trace, /*namesSource=*/false); }
std::vector<const Range*> sourceRanges(const Trace& trace) { return innermostWhere(trace, /*namesSource=*/true); }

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
