#include "traces/model/trace_scan.h"

#include "support/error.h"

namespace gpurr::inline traces {
namespace {

Record nextAgain(TraceReader& reader, const std::string& name) {
  std::optional<Record> record = reader.next();
  if (!record) throw badInput("{} changed while it was being read", name);
  return std::move(*record);
}

}  // namespace

TraceScan::TraceScan(File file, const OperationHandler& watch) : file_(std::move(file)), head_{.name = file_.name()} {
  TraceReader reader(file_.duplicate());
  for (; std::optional<Record> record = reader.next(); ++recordCount_) {
    std::visit(Overloaded{
                   [&](const Operation& operation) {
                     if (watch) watch(OperationId{operationCount_}, operation);
                     ++operationCount_;
                   },
                   [&](const Times& times) { addTotals(times); },
                   [&](const OneOf<Completions, ClockSample> auto& raw) { recordedTimes_.add(raw); },
                   [](const OneOf<HostBytes, Range, PlacementSlice, ReplayedQmd, Saving, StandIn> auto&) {},
                   [&](const OneOf<Origin, Device, Module, Function, Stream, Allocation, Limit, Texture, RunInfo,
                                   Loss> auto&) { addRecord(head_, *record); },
               },
               *record);
  }
  finishReading(head_, reader);
  totals_.resize(head_.runs.size());
  if (recordedTimes_.isEmpty()) return;
  RecordedTimeline& timeline = timeline_.emplace(recordedTimes_, head_.streams);
  forEachOperation([&](OperationId id, const Operation& operation) { timeline.add(id, operation); });
  totals_.front() = {timeline.total()};
}

void TraceScan::addTotals(const Times& times) {
  totals_.resize(head_.runs.size());
  std::vector<Nanoseconds>& totals = totals_[number(times.run)];
  if (times.repetition == totals.size()) totals.emplace_back();
  for (const std::optional<Interval>& interval : times.intervals) {
    if (interval) totals[times.repetition] = std::max(totals[times.repetition], interval->end);
  }
}

void TraceScan::forEachRecord(const RecordHandler& handle) const {
  TraceReader reader(file_.duplicate());
  size_t runs = 0;
  for (uint64_t index = 0; index < recordCount_; ++index) {
    Record record = nextAgain(reader, head_.name);
    const bool isGiven =
        std::visit(Overloaded{
                       [&](RunInfo& run) {
                         run = head_.runs.at(runs++).info;  // as a load completes it
                         return true;
                       },
                       [&](Times& times) { return !timeline_ || times.run != RunId{0}; },
                       []<class Other>(Other&) { return !OneOf<Other, Loss, Completions, ClockSample>; },
                   },
                   record);
    if (isGiven) handle(record);
  }
  if (timeline_) giveRecordedTimes(handle);
}

void TraceScan::giveRecordedTimes(const RecordHandler& handle) const {
  constexpr uint64_t kEntriesPerRecord = 16384;
  for (uint64_t first = 0; first < operationCount_; first += kEntriesPerRecord) {
    Times times{RunId{0}, 0, OperationId{first}};
    for (uint64_t id = first; id < std::min(first + kEntriesPerRecord, operationCount_); ++id)
      times.intervals.push_back((*timeline_)[OperationId{id}]);
    Record record(std::move(times));
    handle(record);
  }
}

void TraceScan::forEachOperation(const OperationHandler& handle) const {
  TraceReader reader(file_.duplicate());
  for (uint64_t id = 0; id < operationCount_;) {
    const Record record = nextAgain(reader, head_.name);
    if (const auto* operation = std::get_if<Operation>(&record)) handle(OperationId{id++}, *operation);
  }
}

}  // namespace gpurr::inline traces
