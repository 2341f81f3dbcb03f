#include "traces/model/trace.h"

#include <algorithm>

#include "support/error.h"
#include "support/long_vector.h"
#include "traces/format/run_records.h"
#include "traces/model/outline.h"
#include "traces/model/recorded_times.h"
#include "traces/model/rule_text.h"
#include "traces/model/trace_saver.h"

namespace gpurr::inline traces {
namespace {

// The validator streams, and so cannot look back at the launch.
void addPlacement(Trace& trace, const PlacementSlice& slice) {
  Run& run = trace.runs[number(slice.run)];
  const auto* launch = trace[slice.operation].as<Launch>();
  const size_t placed = run.placement[slice.operation].sms.size();
  if (launch == nullptr || slice.firstBlock != placed || placed + slice.blocks.sms.size() > launch->grid.volume()) {
    throw badInput("{} is corrupt: the placement of operation {} does not match its blocks", trace.name,
                   number(slice.operation));
  }
  addTo(run, slice);
}

void addStandIn(Trace& trace, StandIn& standIn) {
  const OperationId id = standIn.operation;
  const auto* launch = trace[id].as<Launch>();
  if (launch == nullptr || !trace[launch->function].waitsForPeers())
    throw badInput("{} is corrupt: operation {} has a stand-in, and talks to no other GPU", trace.name, number(id));
  trace.standIns[id] = std::move(standIn);
}

Trace load(File file, std::optional<Outliner> outliner) {
  Trace trace{.name = file.name()};
  TraceReader reader(std::move(file));
  RecordedTimes recordedTimes;
  while (std::optional<Record> record = reader.next()) {
    if (const auto* completions = std::get_if<Completions>(&*record)) recordedTimes.add(*completions);
    if (const auto* sample = std::get_if<ClockSample>(&*record)) recordedTimes.add(*sample);
    if (auto* operation = outliner ? std::get_if<Operation>(&*record) : nullptr)
      outliner->strip(*operation, trace.sharedQmds);
    addRecord(trace, *record);
  }
  finishReading(trace, reader);
  if (auto timeline = recordedTimes.timeline(trace.streams, trace.operations))
    trace.runs.front().repetitions = {std::move(*timeline)};
  return trace;
}

}  // namespace

std::optional<QmdFields> Trace::recordedQmd(OperationId id) const {
  if (sharedQmds.ofOperation.empty()) return (*this)[id].decodedQmd();
  const uint32_t index = sharedQmds.ofOperation[number(id)];
  return index == SharedQmds::kNone ? std::nullopt : std::optional(sharedQmds.distinct[index]);
}

Trace loadTrace(File file) { return load(std::move(file), std::nullopt); }
Trace loadOutline(File file) { return load(std::move(file), Outliner()); }

void addRecord(Trace& trace, Record& record) {
  std::visit(Overloaded{
                 [&](Origin& origin) { trace.origin = std::move(origin); },
                 [&](Device& device) { trace.device = std::move(device); },
                 [&](Module& module) { trace.modules.push_back(std::move(module)); },
                 [&](Function& function) { trace.functions.push_back(std::move(function)); },
                 [&](Stream& stream) { trace.streams.push_back(stream); },
                 [&](Allocation& allocation) { trace.allocations.push_back(std::move(allocation)); },
                 [&](Limit& limit) { trace.limits.push_back(limit); },
                 [&](Operation& operation) { appendToLong(trace.operations, std::move(operation)); },
                 [&](Texture& texture) { trace.textures.push_back(std::move(texture)); },
                 [&](Range& range) { trace.ranges.push_back(std::move(range)); },
                 [&](Saving& saving) { trace.savings.push_back(saving); },
                 [&](ReplayedQmd& replayed) {
                   trace.runs[number(replayed.run)].qmds[replayed.operation] = std::move(replayed.qmd);
                 },
                 [&](HostBytes& bytes) { trace.hostBytes[bytes.operation] = std::move(bytes.bytes); },
                 [&](StandIn& standIn) { addStandIn(trace, standIn); },
                 [&](RunInfo& run) {
                   findMembersByName(run, trace.origin.command);
                   trace.runs.push_back({std::move(run)});
                 },
                 [&](Times& times) { addTo(trace.runs[number(times.run)], times); },
                 [&](PlacementSlice& slice) { addPlacement(trace, slice); },
                 [](OneOf<Loss, Completions, ClockSample> auto& /*left to the caller*/) {},
             },
             record);
}

void finishReading(Trace& trace, const TraceReader& reader) {
  if (trace.device.profile.smCount() == 0) {
    throw badInput("{} holds nothing readable: {}", trace.name, reader.gaps().damage.value_or("it names no GPU"));
  }
  trace.gaps = reader.gaps();
  trace.blobs = reader.blobs();
}

void forEachRecord(const Trace& trace, const RecordHandler& handle) {
  const auto add = [&](Record record) { handle(record); };
  add(trace.origin);
  add(trace.device);
  std::ranges::for_each(trace.modules, add);
  std::ranges::for_each(trace.functions, add);
  std::ranges::for_each(trace.streams, add);
  std::ranges::for_each(trace.limits, add);
  std::ranges::for_each(trace.textures, add);
  std::ranges::for_each(trace.allocations, add);
  std::ranges::for_each(trace.operations, add);
  for (const auto& [operation, bytes] : trace.hostBytes) add(HostBytes{operation, bytes});
  for (const auto& [operation, standIn] : trace.standIns) add(standIn);
  std::ranges::for_each(trace.ranges, add);
  std::ranges::for_each(trace.savings, add);
  for (uint32_t run = 0; run < trace.runs.size(); ++run) splitIntoRecords(trace.runs[run], RunId{run}, add);
}

void saveTrace(const Trace& trace, Data data, File file) {
  TraceSaver saver(trace, data, std::move(file));
  forEachRecord(trace, [&](Record& record) { saver.add(record); });
  saver.finish();
}

}  // namespace gpurr::inline traces
