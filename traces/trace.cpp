#include "traces/trace.h"

#include <algorithm>

#include "support/error.h"
#include "traces/outline.h"
#include "traces/recorded_times.h"
#include "traces/writer.h"

namespace gpurr {
namespace {

// Keeps every record far below the size of a chunk.
constexpr size_t kEntriesPerRecord = 65536;

template <class T>
std::vector<T> sliceOf(const std::vector<T>& all, size_t first) {
  return {all.begin() + first, all.begin() + std::min(all.size(), first + kEntriesPerRecord)};
}

template <class Emit>
void splitIntoRecords(const Run& run, RunId id, const Emit& emit) {
  emit(run.info);
  for (uint32_t repetition = 0; repetition < run.repetitions.size(); ++repetition) {
    const auto& intervals = run.repetitions[repetition].intervals();
    for (size_t first = 0; first == 0 || first < intervals.size(); first += kEntriesPerRecord) {
      emit(Times{id, repetition, OperationId{first}, sliceOf(intervals, first)});
    }
  }
  for (const auto& [operation, qmd] : run.qmds) emit(ReplayedQmd{id, operation, qmd});
  for (const auto& [operation, blocks] : run.placement) {
    for (size_t first = 0; first < blocks.sms.size(); first += kEntriesPerRecord) {
      emit(PlacementSlice{id, operation, first, {sliceOf(blocks.sms, first), sliceOf(blocks.starts, first)}});
    }
  }
}

void addTo(Run& run, const Times& times) {
  if (times.repetition == run.repetitions.size()) run.repetitions.emplace_back();
  uint64_t operation = number(times.first);
  for (const auto& interval : times.intervals) {
    if (interval) run.repetitions[times.repetition].set(OperationId{operation}, *interval);
    ++operation;
  }
}

void addTo(Run& run, const PlacementSlice& slice) {
  BlockPlacement& blocks = run.placement[slice.operation];
  if (slice.firstBlock != blocks.sms.size()) throw badInput("the placement of a launch has a gap");
  blocks.sms.insert(blocks.sms.end(), slice.blocks.sms.begin(), slice.blocks.sms.end());
  blocks.starts.insert(blocks.starts.end(), slice.blocks.starts.begin(), slice.blocks.starts.end());
}

void copyData(const Trace& trace, TraceWriter& writer) {
  Bytes piece;
  const auto copy = [&](const Content& content, TraceWriter::Material material = TraceWriter::Material::memory) {
    Content copied;
    while (copied.size < content.size) {
      piece.resize(std::min(kPieceBytes, content.size - copied.size));
      trace.blobs->read(content, piece, copied.size);
      writer.store(copied, piece, material);
    }
  };
  for (const Module& module : trace.modules) copy(module.image, TraceWriter::Material::code);
  for (const Texture& texture : trace.textures) copy(texture.texels);
  for (const Allocation& allocation : trace.allocations) copy(allocation.initial.value_or(Content()));
  for (const auto& [operation, bytes] : trace.hostBytes) {
    if (const auto* upload = trace[operation].as<Copy>(); upload != nullptr && upload->isUpload()) copy(bytes);
  }
}

Trace load(File file, bool withArguments) {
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
                     if (auto* launch = std::get_if<Launch>(&operation.action); launch != nullptr && !withArguments)
                       launch->arguments = Bytes();
                     trace.operations.push_back(std::move(operation));
                   },
                   [&](Texture& texture) { trace.textures.push_back(std::move(texture)); },
                   [&](Range& range) { trace.ranges.push_back(std::move(range)); },
                   [&](ReplayedQmd& replayed) {
                     trace.runs[number(replayed.run)].qmds[replayed.operation] = std::move(replayed.qmd);
                   },
                   [&](HostBytes& bytes) { trace.hostBytes[bytes.operation] = std::move(bytes.bytes); },
                   [&](RunInfo& run) { trace.runs.push_back({std::move(run)}); },
                   [&](Times& times) { addTo(trace.runs[number(times.run)], times); },
                   [&](PlacementSlice& slice) { addTo(trace.runs[number(slice.run)], slice); },
                   [&](Completions& completions) { recordedTimes.add(completions); },
                   [&](ClockSample& sample) { recordedTimes.add(sample); },
                   [](Loss& /*kept by the reader*/) {},
               },
               *record);
  }
  if (auto timeline = recordedTimes.timeline(trace.streams, trace.operations)) {
    trace.runs.front().repetitions = {std::move(*timeline)};
  }
  trace.gaps = reader.gaps();
  trace.blobs = reader.blobs();
  return trace;
}

}  // namespace

Trace loadTrace(File file) { return load(std::move(file), /*withArguments=*/true); }
Trace loadOutline(File file) { return load(std::move(file), /*withArguments=*/false); }

void saveTrace(const Trace& trace, Data data, File file) {
  TraceWriter writer(std::move(file));
  const auto add = [&](const Record& record) { writer.add(record); };

  Origin origin = trace.origin;
  origin.hasData = origin.hasData && data == Data::keep;
  add(origin);
  add(trace.device);
  if (origin.hasData) copyData(trace, writer);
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
  for (uint32_t run = 0; run < trace.runs.size(); ++run) splitIntoRecords(trace.runs[run], RunId{run}, add);
  writer.finish();
}

Words packRun(const Run& run) {
  Words words;
  splitIntoRecords(run, RunId{0}, [&](const Record& record) { appendMessage(words, record); });
  return words;
}

Run unpackRun(std::span<const uint64_t> words) {
  Run run;
  while (!words.empty()) {
    const std::optional<Record> record = takeMessage(words);
    if (!record) throw bug("a packed run holds an unknown record");
    std::visit(Overloaded{
                   [&](const RunInfo& info) { run.info = info; },
                   [&](const ReplayedQmd& replayed) { run.qmds[replayed.operation] = replayed.qmd; },
                   [&](const Times& times) { addTo(run, times); },
                   [&](const PlacementSlice& slice) { addTo(run, slice); },
                   [](const auto& /*other*/) { throw bug("a packed run holds more than a run"); },
               },
               *record);
  }
  return run;
}

}  // namespace gpurr
