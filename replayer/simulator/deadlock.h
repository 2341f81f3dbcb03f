// Explains why a kernel can never make progress.
#pragma once

#include "replayer/simulator/block_scheduler.h"
#include "support/error.h"

namespace gpurr::sim {

// `stuck` is among the scheduler's kernels, and the plans are by tenant.
Error deadlockOf(const RunningKernel& stuck, const BlockScheduler& scheduler, std::span<const Plan* const> plans);

}  // namespace gpurr::sim
