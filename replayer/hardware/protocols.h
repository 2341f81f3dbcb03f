// The order of the passes for each protocol of a job.
#pragma once

#include <deque>

#include "replayer/hardware/load/loaded_trace.h"
#include "replayer/job.h"

namespace gpurr::inline replayer {

// A loaded job under one setting. The lists are by member.
struct Bench {
  const Job& job;
  const HardwareOptions& options;
  const Machine& machine;
  const std::vector<Plan>& plans;
  std::deque<LoadedTrace>& loaded;
};

std::vector<MemberRuns> measure(const Bench& bench);
// Runs each member alone, one step at a time. If that faults, the error names one launch.
void stepThrough(const Bench& bench);

}  // namespace gpurr::inline replayer
