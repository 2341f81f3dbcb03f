#include "traces/model/trace.h"

#include <algorithm>

#include "support/error.h"
#include "support/long_vector.h"
#include "traces/format/run_records.h"
#include "traces/format/writer.h"
#include "traces/model/outline.h"
#include "traces/model/recorded_times.h"
#include "traces/model/rule_text.h"

namespace gpurr::inline traces {
namespace {

void copyData(const Trace& trace, TraceWriter& writer) {
  Bytes piece;
  const auto copy = [&](const Content& content, TraceWriter::Material material = TraceWriter::Material::memory) {
    for (uint64_t offset = 0; offset < content.size; offset += kPieceBytes) {
      if (!writer.lacks(content.pieces[offset / kPieceBytes])) continue;
      piece.resize(std::min(kPieceBytes, content.size - offset));
      trace.blobs->read(content, piece, offset);
      Content copied;
      writer.store(copied, piece, material);
      if (writer.lacks(content.pieces[offset / kPieceBytes]))
        throw badInput("{} holds a piece of code or memory under another's hash", trace.name);
    }
  };
  for (const Module& module : trace.modules) copy(module.image, TraceWriter::Material::code);
  for (const Texture& texture : trace.textures) copy(texture.texels);
  for (const Allocation& allocation : trace.allocations) copy(allocation.initial.value_or(Content()));
  const auto copyResult = [&](const Content& result) {
    if (trace.blobs->holds(result)) copy(result);
  };
  for (const auto& [operation, bytes] : trace.hostBytes) {
    const auto* transfer = trace[operation].as<Copy>();
    if (transfer != nullptr && transfer->isUpload()) copy(bytes);
    if (transfer != nullptr && transfer->isDownload()) copyResult(bytes);
  }
  for (const Operation& operation : trace.operations) {
    if (const auto* check = operation.as<Check>()) copyResult(check->expected);
  }
}

// The validator streams, and so cannot look back at the launch.
void addPlacement(Trace& trace, const PlacementSlice& slice) {
  Run& run = trace.runs[number(slice.run)];
  const auto* launch = trace[slice.operation].as<Launch>();
  const size_t placed = run.placement[slice.operation].sms.size();
  if (launch == nullptr || slice.firstBlock != placed || placed + slice.blocks.sms.size() > launch->grid.volume()) {
    throw badInput("{} is corrupt: the placement of operation {} is not that of its blocks", trace.name,
                   number(slice.operation));
  }
  addTo(run, slice);
}

Trace load(File file, std::optional<Outliner> outliner) {
  Trace trace{.name = file.name()};
  TraceReader reader(std::move(file));
  RecordedTimes recordedTimes;
  while (std::optional<Record> record = reader.next()) {
    std::visit(Overloaded{
                   [&](Origin& origin) { trace.origin = std::move(origin); },
                   [&](Device& device) { trace.device = std::move(device); },
                   [&](Module& module) { trace.modules.push_back(std::move(module)); },
                   [&](Function& function) { trace.functions.push_back(std::move(function)); },
                   [&](Stream& stream) { trace.streams.push_back(stream); },
                   [&](Allocation& allocation) { trace.allocations.push_back(std::move(allocation)); },
                   [&](Limit& limit) { trace.limits.push_back(limit); },
                   [&](Operation& operation) {
                     if (outliner) outliner->strip(operation, trace.sharedQmds);
                     appendToLong(trace.operations, std::move(operation));
                   },
                   [&](Texture& texture) { trace.textures.push_back(std::move(texture)); },
                   [&](Range& range) { trace.ranges.push_back(std::move(range)); },
                   [&](ReplayedQmd& replayed) {
                     trace.runs[number(replayed.run)].qmds[replayed.operation] = std::move(replayed.qmd);
                   },
                   [&](HostBytes& bytes) { trace.hostBytes[bytes.operation] = std::move(bytes.bytes); },
                   [&](RunInfo& run) {
                     findMembersByName(run, trace.origin.command);
                     trace.runs.push_back({std::move(run)});
                   },
                   [&](Times& times) { addTo(trace.runs[number(times.run)], times); },
                   [&](PlacementSlice& slice) { addPlacement(trace, slice); },
                   [&](Completions& completions) { recordedTimes.add(completions); },
                   [&](ClockSample& sample) { recordedTimes.add(sample); },
                   [](Loss& /*kept by the reader*/) {},
               },
               *record);
  }
  if (trace.device.profile.smCount() == 0) {
    throw badInput("{} holds nothing readable: {}", trace.name, reader.gaps().damage.value_or("it names no GPU"));
  }
  if (auto timeline = recordedTimes.timeline(trace.streams, trace.operations)) {
    trace.runs.front().repetitions = {std::move(*timeline)};
  }
  trace.gaps = reader.gaps();
  trace.blobs = reader.blobs();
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

void saveTrace(const Trace& trace, Data data, File file) {
  TraceWriter writer(std::move(file));
  Validator validator;
  const auto add = [&](const Record& record) {
    try {
      validator.admit(record);
    } catch (const Error& error) {
      throw error.within(format("what was made of {} cannot be saved", trace.name));
    }
    writer.add(record);
  };

  Origin origin = trace.origin;
  origin.hasData = origin.hasData && data != Data::drop;
  add(origin);
  add(trace.device);
  if (origin.hasData && data == Data::keep) copyData(trace, writer);
  std::ranges::for_each(trace.modules, add);
  std::ranges::for_each(trace.functions, add);
  std::ranges::for_each(trace.streams, add);
  std::ranges::for_each(trace.limits, add);
  // Without data, hashes of memory go too: those of a few bytes give the bytes away.
  for (Texture texture : trace.textures) {
    if (!origin.hasData) texture.texels = {};
    add(texture);
  }
  for (Allocation allocation : trace.allocations) {
    if (!origin.hasData) allocation.initial.reset();
    add(allocation);
  }
  for (Operation operation : trace.operations) {
    if (!origin.hasData && operation.as<Check>() != nullptr) operation.action = HostWait{HostWait::For::device};
    add(operation);
  }
  for (const auto& [operation, bytes] : trace.hostBytes) {
    if (origin.hasData) add(HostBytes{operation, bytes});
  }
  std::ranges::for_each(trace.ranges, add);
  std::ranges::for_each(trace.gaps.losses, add);
  if (trace.gaps.damage) add(Loss{"made from a trace that was not whole: " + *trace.gaps.damage});
  for (uint32_t run = 0; run < trace.runs.size() && data != Data::refer; ++run)
    splitIntoRecords(trace.runs[run], RunId{run}, add);
  writer.finish();
}

}  // namespace gpurr::inline traces
