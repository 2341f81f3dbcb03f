// What changed in the kernels of two builds, without running them.
#pragma once

#include "analysis/code/device_code.h"
#include "analysis/code/kernel_occupancy.h"
#include "analysis/compare/comparison.h"

namespace gpurr::inline analysis {

// For the GPU of each question. A resource without a limit must not get worse, and no architecture may be lost.
// The verdict is inconclusive if the code comes from an incomplete trace.
Comparison compareBinaries(const DeviceCode& before, const DeviceCode& after,
                           const std::vector<OccupancyQuestion>& questions, const Limits& limits);

}  // namespace gpurr::inline analysis
