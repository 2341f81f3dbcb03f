// Gathers the runs that the simulator fits a trace's kernels to.
#pragma once

#include "replayer/plan/plan.h"

namespace gpurr::inline replayer {

// The whole GPU and a few parts of it, in both layouts.
std::vector<std::string> usualCalibrationPartitions(const Device& device);

// Kernels that cannot run in the partition get the whole GPU, so that the others are still measured.
PlanRequest calibrationRequest(const Trace& trace, const std::string& partition);

// The measured runs of `other`, as runs of `trace`. Throws unless both are the same work on the same kind of GPU.
std::vector<Run> runsTakenFrom(const Trace& other, const Trace& trace);

}  // namespace gpurr::inline replayer
