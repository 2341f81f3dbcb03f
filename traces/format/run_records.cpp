#include "traces/format/run_records.h"

#include "support/error.h"

namespace gpurr::inline traces {
namespace {

// Keeps every record far below the size of a chunk.
constexpr size_t kEntriesPerRecord = 65536;

template <class T>
std::vector<T> sliceOf(const std::vector<T>& all, size_t first) {
  return {all.begin() + first, all.begin() + std::min(all.size(), first + kEntriesPerRecord)};
}

}  // namespace

void splitIntoRecords(const Run& run, RunId id, const std::function<void(const Record&)>& emit) {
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
  blocks.sms.insert(blocks.sms.end(), slice.blocks.sms.begin(), slice.blocks.sms.end());
  blocks.starts.insert(blocks.starts.end(), slice.blocks.starts.begin(), slice.blocks.starts.end());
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

}  // namespace gpurr::inline traces
