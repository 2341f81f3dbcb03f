// Every time that a trace holds for its work, with the partition that it was measured on.
#pragma once

#include "replayer/plan/run_partitions.h"
#include "replayer/simulator/run_times.h"
#include "replayer/simulator/scaling.h"
#include "support/notes.h"

namespace gpurr::sim {

class Measurements {
 public:
  explicit Measurements(const Plan& plan);

  bool empty() const { return sources_.empty(); }
  // From the best run that has one.
  std::optional<SimTime> timeOf(OperationId operation) const;
  // One for each footprint, from the best run that has it; the widest first.
  std::vector<Sample> samplesOf(OperationId operation, const Grid& grid) const;
  // How far the best run's total may be from a replay's, as a fraction.
  double doubt() const;
  // What was guessed or left out.
  Notes notes() const;

 private:
  struct Source {
    RunPartitions partitions;
    RunTimes times;
  };

  std::vector<Source> sources_;  // the best first
  uint64_t unusedRuns_ = 0;
};

}  // namespace gpurr::sim
