#include "traces/model/trim.h"

#include <algorithm>
#include <set>

#include "traces/model/rule_text.h"
#include "traces/model/trace_saver.h"
#include "traces/model/trace_scan.h"

namespace gpurr::inline traces {
namespace {

using RecordSource = std::function<void(const RecordHandler&)>;

// Operations from `dropped_` to `end_` stay, and those from `timed_` on keep their times.
class Trimmer {
 public:
  Trimmer(const Trace& head, uint64_t operationCount, LaunchSpan span, OperationSpan operations, Data data)
      : dropped_(head.origin.hasData && data == Data::keep ? 0 : operations.first),
        timed_(operations.first),
        end_(operations.end),
        losesEnd_(end_ < operationCount),
        keptLaunches_{dropped_ > 0 ? span.first : 0, span.last},
        isOfOneTrace_(std::ranges::none_of(head.streams, &Stream::tenant)) {}

  // By operation. The others stay where they are, untimed.
  void timeOnly(std::vector<bool> chosen) { chosen_ = std::move(chosen); }

  void run(const RecordSource& source, const RecordHandler& keep) {
    if (timed_ > 0 || losesEnd_ || !chosen_.empty()) source([&](Record& record) { survey(record); });
    source([&](Record& record) {
      if (std::visit([&](auto& one) { return cut(one); }, record)) keep(record);
    });
  }

 private:
  OperationId renumbered(uint64_t id) const { return OperationId{std::clamp(id, dropped_, end_) - dropped_}; }
  bool isChosen(uint64_t id) const { return id >= timed_ && (chosen_.empty() || chosen_[id]); }
  bool isTimed(uint64_t id) const { return id < end_ && isChosen(id) && !cutGraphs_.contains(id); }

  void survey(const Record& record) {
    if (const auto* operation = std::get_if<Operation>(&record)) findCutGraph(surveyed_++, *operation);
    if (const auto* times = std::get_if<Times>(&record)) findOrigin(*times);
  }

  // A recording times a graph as a whole. That time is wrong for a graph that loses its last kernels.
  void findCutGraph(uint64_t id, const Operation& operation) {
    if (operation.as<GraphLaunch>() != nullptr) graphOfThread_[operation.thread] = id;
    if (id < end_ || !operation.isLaunch() || !operation.isGraphNode) return;
    const auto graph = graphOfThread_.find(operation.thread);
    if (graph != graphOfThread_.end() && graph->second < end_) cutGraphs_.insert(graph->second);
  }

  // Each repetition starts at zero again.
  void findOrigin(const Times& times) {
    Nanoseconds& origin = origins_.try_emplace({times.run, times.repetition}, Nanoseconds::max()).first->second;
    uint64_t id = number(times.first);
    for (const std::optional<Interval>& interval : times.intervals) {
      if (isTimed(id++) && interval) origin = std::min(origin, interval->start);
    }
  }

  // These say whether the record stays.

  bool cut(Operation& operation) {
    const uint64_t id = nextOperation_++;
    if (!isChosen(id)) operation.isUntimed = true;
    return id >= dropped_ && id < end_;
  }
  bool cut(OneOf<HostBytes, StandIn> auto& addition) const { return renumber(addition.operation, dropped_); }
  bool cut(OneOf<PlacementSlice, ReplayedQmd> auto& detail) const {
    return isChosen(number(detail.operation)) && renumber(detail.operation, timed_);
  }
  bool cut(Range& range) const {
    range.first = renumbered(number(range.first));
    range.end = renumbered(number(range.end));
    return range.first != range.end;
  }
  bool cut(RunInfo& run) const {
    if (isOfOneTrace_) renumberLaunchRules(run, keptLaunches_);
    if (losesEnd_ && run.memory && !run.memory->differs()) run.memory.reset();
    return true;
  }
  bool cut(Times& times) {
    const Nanoseconds origin = origins_[{times.run, times.repetition}];
    const bool beginsRepetition = times.first == OperationId{0};
    std::vector<std::optional<Interval>> kept;
    uint64_t id = number(times.first);
    for (const std::optional<Interval>& interval : times.intervals) {
      if (id >= dropped_ && id < end_) kept.emplace_back();
      if (isTimed(id++) && interval) kept.back() = Interval{interval->start - origin, interval->end - origin};
    }
    times.first = renumbered(number(times.first));
    times.intervals = std::move(kept);
    return beginsRepetition || !times.intervals.empty();
  }
  static bool cut(OneOf<Origin, Device, Module, Function, Stream, Allocation, Limit, Texture, Loss, Completions,
                        ClockSample, Saving> auto& /*record*/) {
    return true;
  }

  bool renumber(OperationId& operation, uint64_t from) const {
    const uint64_t id = number(operation);
    operation = renumbered(id);
    return id >= from && id < end_;
  }

  uint64_t dropped_;
  uint64_t timed_;
  uint64_t end_;
  bool losesEnd_;
  LaunchSpan keptLaunches_;
  bool isOfOneTrace_;
  std::vector<bool> chosen_;
  uint64_t surveyed_ = 0;
  std::map<uint32_t, uint64_t> graphOfThread_;
  std::set<uint64_t> cutGraphs_;
  uint64_t nextOperation_ = 0;
  std::map<std::pair<RunId, uint32_t>, Nanoseconds> origins_;
};

Trace partOf(const Trace& trace, Trimmer trimmer) {
  Trace part{.name = trace.name, .gaps = trace.gaps, .blobs = trace.blobs};
  trimmer.run([&](const RecordHandler& handle) { forEachRecord(trace, handle); },
              [&](Record& record) { addRecord(part, record); });
  return part;
}

}  // namespace

Trace trimmed(const Trace& trace, LaunchSpan span, Data data) {
  return partOf(trace, Trimmer(trace, trace.operations.size(), span, operationsOf(span, trace), data));
}

Trace narrowedTo(const Range& range, const Trace& trace) {
  const uint64_t count = trace.operations.size();
  std::vector<bool> isWithin(count);
  for (uint64_t id = number(range.first); id < number(range.end); ++id)
    isWithin[id] = !range.thread || trace.operations[id].thread == range.thread;

  Trimmer trimmer(trace, count, {}, {0, count}, Data::keep);
  trimmer.timeOnly(std::move(isWithin));
  return partOf(trace, std::move(trimmer));
}

Trimmed trimFile(File from, LaunchSpan span, Data data, File to) {
  SpanFinder finder(span);
  const TraceScan scan(std::move(from), [&](OperationId id, const Operation& operation) { finder.add(id, operation); });
  const Trace& head = scan.head();
  Trimmer trimmer(head, scan.operationCount(), span, finder.operations(head.name), data);
  TraceSaver saver(head, data, std::move(to));
  Trimmed result{head.gaps, head.origin.hasData && data == Data::keep};
  trimmer.run([&](const RecordHandler& handle) { scan.forEachRecord(handle); },
              [&](Record& record) {
                const auto* operation = std::get_if<Operation>(&record);
                if (operation != nullptr && operation->as<Check>() != nullptr) result.lacksChecks = false;
                saver.add(record);
              });
  saver.finish();
  return result;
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

}  // namespace gpurr::inline traces
