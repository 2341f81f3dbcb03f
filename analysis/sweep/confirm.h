// Searches for a split in the simulator, and confirms the best few on a GPU.
#pragma once

#include "analysis/sweep/split.h"

namespace gpurr::inline analysis {

// Measures the members unsplit, and then at most `count` splits. Each is the best by the predictions, once those are
// scaled to agree with what has been measured. If `gpu` turns out to be a simulator too, the predictions are the
// result.
SplitSearch predictAndConfirm(LoadedJob& simulator, LoadedJob& gpu, const SweepOptions& options, uint32_t count);

}  // namespace gpurr::inline analysis
