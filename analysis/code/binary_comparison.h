// What changed in the kernels of two builds, without running them.
#pragma once

#include "analysis/code/kernel_occupancy.h"
#include "analysis/compare/comparison.h"
#include "fatbin/code_file.h"

namespace gpurr {

// On the GPU of the question. A resource without a limit must not get worse, and no architecture may be lost.
Comparison compareBinaries(const fatbin::CodeFile& before, const fatbin::CodeFile& after,
                           const OccupancyQuestion& question, const Limits& limits);

}  // namespace gpurr
