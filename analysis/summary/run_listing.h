// One run of a trace, operation by operation, for listings of any length. What does not fit a few MiB of memory is
// kept in temporary files.
#pragma once

#include "traces/model/launch_numbers.h"
#include "traces/model/trace_scan.h"

namespace gpurr::inline analysis {

class RunListing : Immovable {
 public:
  enum class Repetitions : uint8_t { median, all };

  struct Entry {
    std::string_view kind;  // as kindOf() gives it
    StreamId stream{};
    uint32_t thread = 0;
    bool isUntimed = false;
    std::optional<uint64_t> launch;  // its index. The other two members are set only for a launch
    FunctionId function{};
    LaunchShape shape;
  };

  // The default is the last run. Throws if the trace has no such run.
  RunListing(File file, std::optional<size_t> run, Repetitions repetitions);

  const TraceScan& scan() const { return scan_; }
  const Trace& head() const { return scan_.head(); }
  const Device& device() const;
  bool hasPlacement() const { return slices_.size() > 0; }
  // Of those that were asked for.
  size_t repetitionCount() const { return repetitionCount_; }
  void requireTimes() const;

  Entry operator[](OperationId id) const { return entries_[number(id)]; }
  std::optional<Interval> timeOf(OperationId id, size_t repetition = 0) const {
    return times_[repetition * scan_.operationCount() + number(id)];
  }
  // The name of the innermost NVTX range.
  std::optional<std::string> rangeOf(OperationId id) const;
  // Empty if the run has none.
  BlockPlacement placementOf(OperationId id) const;
  // From the last run that kept one. Empty if none did.
  Bytes replayedQmdOf(OperationId id) const;

  // For each NVTX range with timed work: its name, and the time from that work's first start to its last end.
  void forEachRange(const std::function<void(const std::string&, Interval)>& visit) const;

 private:
  // Of `bytes_`.
  struct Stretch {
    uint64_t offset = 0;
    uint64_t size = 0;
  };
  struct StoredRange {
    Stretch name;
    std::optional<uint32_t> thread;
    uint64_t first = 0;
    uint64_t end = 0;
    Nanoseconds opened{};

    bool holds(const Entry& entry) const { return !thread || entry.thread == thread; }
  };
  struct StoredSlice {
    Stretch sms;
    Stretch starts;
    uint64_t firstBlock = 0;
    std::optional<uint64_t> previous;  // of the same launch
  };

  void add(const Operation& operation);
  void add(const Times& times);
  void add(const Range& range);
  void add(const PlacementSlice& slice);
  void add(const ReplayedQmd& replayed) { replayedQmds_.set(number(replayed.operation), store(replayed.qmd)); }
  Stretch store(ByteView bytes);
  std::string textAt(Stretch stretch) const;

  TraceScan scan_;
  std::optional<RunId> run_;
  std::optional<uint32_t> onlyRepetition_;
  size_t repetitionCount_ = 0;
  LaunchCounter launches_;
  PagedBytes bytes_;
  PagedVector<StoredRange> ranges_;
  PagedVector<StoredSlice> slices_;
  // By operation.
  PagedVector<Entry> entries_;
  PagedVector<std::optional<Interval>> times_;  // one repetition after another
  PagedVector<std::optional<StoredRange>> innermost_;
  PagedVector<std::optional<uint64_t>> lastSlice_;
  PagedVector<Stretch> replayedQmds_;
};

}  // namespace gpurr::inline analysis
