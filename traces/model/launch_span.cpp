#include "traces/model/launch_span.h"

#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline traces {

LaunchSpan parseLaunchSpan(std::string_view text) {
  const std::vector<std::string_view> ends = split(text, '-');
  const auto first = parseUnsigned(ends.front());
  const auto last = ends.size() == 2 && ends.back().empty() ? UINT64_MAX : parseUnsigned(ends.back());
  if (ends.size() > 2 || !first || !last || *first > *last)
    throw badInput("'{}' is not a span of launches", text).advising("100-199, 100- or 100");
  return {*first, *last};
}

OperationSpan operationsOf(LaunchSpan span, const Trace& trace) {
  if (span.first == 0 && span.last == UINT64_MAX) return {0, trace.operations.size()};
  SpanFinder finder(span);
  trace.forEachOperation([&](OperationId id, const Operation& operation) { finder.add(id, operation); });
  return finder.operations(trace.name);
}

void SpanFinder::add(OperationId id, const Operation& operation) {
  operationCount_ = number(id) + 1;
  if (const std::optional<uint64_t> index = launches_.next(operation)) {
    // A recording has one time for a whole graph, at the graph's launch. That comes before the first kernel.
    const auto graph = operation.isGraphNode ? graphOfThread_.find(operation.thread) : graphOfThread_.end();
    if (*index == span_.first && *index > 0) found_.first = number(graph != graphOfThread_.end() ? graph->second : id);
    if (*index == span_.last) found_.end = number(id) + 1;
    graphOfThread_.clear();
  } else if (operation.as<GraphLaunch>() != nullptr) {
    graphOfThread_[operation.thread] = id;
  } else if (!operation.isGraphNode) {
    graphOfThread_.erase(operation.thread);
  }
}

OperationSpan SpanFinder::operations(const std::string& trace) const {
  const bool toTheEnd = span_.last == UINT64_MAX;
  if (span_.first == 0 && toTheEnd) return {0, operationCount_};
  if ((toTheEnd ? span_.first : span_.last) >= launches_.count()) {
    throw badInput("{} has only {}, numbered from 0", trace, counted(launches_.count(), "launch", "launches"));
  }
  return {found_.first, toTheEnd || span_.last + 1 == launches_.count() ? operationCount_ : found_.end};
}

}  // namespace gpurr::inline traces
