// Every time that a trace holds for its work, as it would have been alone, with the partition that it was measured on.
#pragma once

#include "replayer/plan/run_partitions.h"
#include "replayer/simulator/run_times.h"
#include "replayer/simulator/scaling.h"
#include "replayer/simulator/sm_pool.h"
#include "support/notes.h"

namespace gpurr::sim {

// Serves every plan for the same trace and GPU.
class Measurements {
 public:
  explicit Measurements(const Plan& plan, const Constants& constants = {});

  const Constants& constants() const { return constants_; }
  bool empty() const { return sources_.empty(); }
  // From the best run that has one.
  std::optional<Sample> timeOf(OperationId operation) const;
  CopyEngine engineFor(OperationId operation) const;
  // `grid` is the kernel's on the trace's own GPU. Nothing if it was never timed.
  std::optional<MeasuredKernel> kernel(OperationId operation, const Grid& grid) const;
  // Other GPUs decided how long it took.
  bool waitsForPeers(const Operation& operation) const;
  // Of the profile that the trace was imported from, if it was.
  const std::optional<ProfiledSchedule>& schedule() const { return schedule_; }
  // What kernels that overlapped added to each other's times, in the run on the partition nearest in size.
  SimTime lostToSharing(size_t sms) const;
  // What was guessed or left out.
  Notes notes() const;

 private:
  struct Source {
    RunOrigin origin{};
    RunPartitions partitions;
    RunTimes times;
  };

  void removeContention();
  void reshare(Source& source, std::span<const OperationId> nodes);
  bool refit(Source& source, std::span<const RunTimes::Stay> stays, std::map<const Partition*, Territory>& territories);

  const Trace& trace_;
  Constants constants_;
  Partition wholeGpu_;
  std::vector<float> bytesInReach_;  // by operation
  std::vector<bool> waitsForPeers_;  // by function
  std::vector<Source> sources_;      // the best first
  std::optional<ProfiledSchedule> schedule_;
  uint64_t unusedRuns_ = 0;
};

}  // namespace gpurr::sim
