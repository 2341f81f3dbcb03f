// Which partition each piece of work had in a run that a trace holds.
#pragma once

#include "replayer/plan/plan.h"

namespace gpurr::inline replayer {

// Whether a run's times say how long its work takes on `device`. A paced run's include the host's gaps.
bool isMeasuredAtFullPaceOn(const Device& device, const Run& run, const Trace& trace);

class RunPartitions {
 public:
  // `plan` is any for the run's trace. Nothing if the run's rules are not known, or cannot be applied to it.
  static std::optional<RunPartitions> of(const Run& run, const Plan& plan);

  const Partition& operator[](OperationId operation) const {
    return partitions_[number(byOperation_.empty() ? usual_ : byOperation_[number(operation)])];
  }
  // The partition that most of the work had.
  const Partition& usual() const { return partitions_[number(usual_)]; }
  // The same partition, or null if a rule gave some work another one.
  const Partition* shared() const { return hasNarrowRules_ ? nullptr : &usual(); }

 private:
  RunPartitions(const Plan& plan, PartitionId Step::* partition);
  explicit RunPartitions(Partition only) : partitions_{std::move(only)} {}

  std::vector<Partition> partitions_;
  std::vector<PartitionId> byOperation_;
  PartitionId usual_{};
  bool hasNarrowRules_ = false;
};

}  // namespace gpurr::inline replayer
