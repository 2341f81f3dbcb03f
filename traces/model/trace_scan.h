// A trace that stays in its file and is read in passes, in memory that does not grow with its launches.
#pragma once

#include "traces/model/recorded_times.h"
#include "traces/model/trace.h"

namespace gpurr::inline traces {

class TraceScan : Immovable {
 public:
  using OperationHandler = std::function<void(OperationId, const Operation&)>;

  // Reads the file once, or twice if it is a recording. `watch` sees each operation during the first pass.
  explicit TraceScan(File file, const OperationHandler& watch = {});

  // Without operations, ranges and the host's bytes. Its runs have only their info.
  const Trace& head() const { return head_; }
  uint64_t operationCount() const { return operationCount_; }
  // By repetition.
  const std::vector<Nanoseconds>& totalsOf(RunId run) const { return totals_[number(run)]; }

  // One more pass. It gives the records that forEachRecord() gives for a loaded trace, but in the file's order.
  void forEachRecord(const RecordHandler& handle) const;
  void forEachOperation(const OperationHandler& handle) const;

 private:
  void addTotals(const Times& times);
  void giveRecordedTimes(const RecordHandler& handle) const;

  File file_;
  Trace head_;
  uint64_t recordCount_ = 0;  // later passes stop here, since a recording may still be growing
  uint64_t operationCount_ = 0;
  std::vector<std::vector<Nanoseconds>> totals_;
  RecordedTimes recordedTimes_{PagedBytes::kUsualMemory};
  std::optional<RecordedTimeline> timeline_;
};

}  // namespace gpurr::inline traces
