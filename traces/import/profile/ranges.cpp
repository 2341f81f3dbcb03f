#include "traces/import/profile/ranges.h"

#include <algorithm>

namespace gpurr::inline traces {

void addRanges(std::vector<ProcessEvents::Annotation> annotations, const std::map<int64_t, uint32_t>& threads,
               Nanoseconds origin, Trace& trace) {
  if (annotations.empty()) return;
  std::map<std::optional<uint32_t>, std::vector<OperationId>> workOfThread;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (!operation.isWork() && operation.as<GraphLaunch>() == nullptr) return;
    workOfThread[operation.thread].push_back(id);
    workOfThread[std::nullopt].push_back(id);
  });
  const auto issueOf = [&](OperationId id) { return trace[id].issued; };
  const auto sinceOrigin = [&](Nanoseconds time) { return std::clamp(time - origin, -kMaxTime / 2, kMaxTime / 2); };

  // A recording lists ranges as they close, the inner before the outer.
  std::ranges::stable_sort(annotations, {}, [](const auto& one) { return std::pair(one.time.end, -one.time.start); });
  for (ProcessEvents::Annotation& annotation : annotations) {
    if (annotation.time == kImpossibleTime || (annotation.thread && !threads.contains(*annotation.thread))) continue;
    const std::optional<uint32_t> thread =
        annotation.thread ? std::optional(threads.at(*annotation.thread)) : std::nullopt;
    const Interval time{sinceOrigin(annotation.time.start), sinceOrigin(annotation.time.end)};
    const std::vector<OperationId>& work = workOfThread[thread];
    const auto first = std::ranges::lower_bound(work, time.start, {}, issueOf);
    const auto end = std::ranges::lower_bound(work, time.end, {}, issueOf);
    if (first == end) continue;
    trace.ranges.push_back({.name = std::move(annotation.name),
                            .domain = std::move(annotation.domain),
                            .thread = thread,
                            .first = *first,
                            .end = OperationId{number(end[-1]) + 1},
                            .time = time});
  }
}

}  // namespace gpurr::inline traces
