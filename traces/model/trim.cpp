#include "traces/model/trim.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "traces/model/launch_numbers.h"
#include "traces/model/rule_text.h"

namespace gpurr::inline traces {
namespace {

// In operations: those from `dropped` to `end` stay, and those from `timed` on keep their times.
struct Cut {
  uint64_t dropped = 0;
  uint64_t timed = 0;
  uint64_t end = 0;

  OperationId renumbered(OperationId id) const { return OperationId{std::clamp(number(id), dropped, end) - dropped}; }

  template <class Value>
  void apply(std::map<OperationId, Value>& byOperation, uint64_t from) const {
    std::map<OperationId, Value> kept;
    for (auto& [id, value] : byOperation) {
      if (number(id) >= from && number(id) < end) kept[renumbered(id)] = std::move(value);
    }
    byOperation = std::move(kept);
  }
};

Repetition cutRepetition(const Repetition& whole, const Cut& cut) {
  Nanoseconds origin = Nanoseconds::max();
  for (uint64_t id = cut.timed; id < cut.end; ++id) {
    if (const auto interval = whole[OperationId{id}]) origin = std::min(origin, interval->start);
  }
  Repetition part;
  for (uint64_t id = cut.timed; id < cut.end; ++id) {
    if (const auto interval = whole[OperationId{id}])
      part.set(cut.renumbered(OperationId{id}), {interval->start - origin, interval->end - origin});
  }
  return part;
}

// A recording has one time for a whole graph, at the graph's launch. That comes before the first kernel.
uint64_t startWithGraph(const Trace& trace, OperationId launch) {
  for (uint64_t id = number(launch); id > 0 && trace[launch].isGraphNode; --id) {
    const Operation& before = trace.operations[id - 1];
    if (before.as<GraphLaunch>() != nullptr && before.thread == trace[launch].thread) return id - 1;
    if (before.isLaunch() || (!before.isGraphNode && before.thread == trace[launch].thread)) break;
  }
  return number(launch);
}

}  // namespace

LaunchSpan parseLaunchSpan(std::string_view text) {
  const std::vector<std::string_view> ends = split(text, '-');
  const auto first = parseUnsigned(ends.front());
  const auto last = ends.size() == 2 && ends.back().empty() ? UINT64_MAX : parseUnsigned(ends.back());
  if (ends.size() > 2 || !first || !last || *first > *last)
    throw badInput("'{}' is not a span of launches", text).advising("100-199, 100- or 100");
  return {*first, *last};
}

OperationSpan operationsOf(LaunchSpan span, const Trace& trace) {
  const bool toTheEnd = span.last == UINT64_MAX;
  if (span.first == 0 && toTheEnd) return {0, trace.operations.size()};
  const LaunchNumbers launches(trace);
  if ((toTheEnd ? span.first : span.last) >= launches.count()) {
    throw badInput("{} has only {}, numbered from 0", trace.name, counted(launches.count(), "launch", "launches"));
  }
  const bool reachesEnd = toTheEnd || span.last + 1 == launches.count();
  return {span.first > 0 ? startWithGraph(trace, launches.operationOf(span.first)) : 0,
          reachesEnd ? trace.operations.size() : number(launches.operationOf(span.last)) + 1};
}

void renumberLaunchRules(RunInfo& run, LaunchSpan kept) {
  const auto isForLaunch = [](const Grant& grant) { return grant.selector.level == WorkSelector::Level::launch; };
  if (!run.areRulesKnown || std::ranges::none_of(run.grants, isForLaunch)) return;
  std::erase_if(run.grants, [&](const Grant& grant) {
    return isForLaunch(grant) && (grant.selector.id < kept.first || grant.selector.id > kept.last);
  });
  for (Grant& grant : run.grants) {
    if (isForLaunch(grant)) grant.selector.id -= kept.first;
  }
  writeRuleText(run);
}

Trace trimmed(Trace trace, LaunchSpan span, Data data) {
  const auto [first, end] = operationsOf(span, trace);
  const Cut cut{trace.origin.hasData && data == Data::keep ? 0 : first, first, end};
  const bool losesEnd = cut.end < trace.operations.size();
  trace.operations.resize(cut.end);
  for (uint64_t id = 0; id < cut.timed; ++id) trace.operations[id].isUntimed = true;
  trace.operations.erase(trace.operations.begin(), trace.operations.begin() + static_cast<ptrdiff_t>(cut.dropped));
  cut.apply(trace.hostBytes, cut.dropped);

  for (Range& range : trace.ranges) {
    range.first = cut.renumbered(range.first);
    range.end = cut.renumbered(range.end);
  }
  std::erase_if(trace.ranges, [](const Range& range) { return range.first == range.end; });

  const bool isOfOneTrace = std::ranges::none_of(trace.streams, &Stream::tenant);
  for (Run& run : trace.runs) {
    if (isOfOneTrace) renumberLaunchRules(run.info, {cut.dropped > 0 ? span.first : 0, span.last});
    for (Repetition& repetition : run.repetitions) repetition = cutRepetition(repetition, cut);
    cut.apply(run.placement, cut.timed);
    cut.apply(run.qmds, cut.timed);
    if (losesEnd && run.info.memory && !run.info.memory->differs()) run.info.memory.reset();
  }
  return trace;
}

}  // namespace gpurr::inline traces
