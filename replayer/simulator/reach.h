// How much memory a piece of work can touch, which bounds the time for which memory can hold it up.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::sim {

// By operation: for a launch, the bytes from each pointer among its arguments to the end of that allocation. Zero where
// nothing is known, as in a profile. Pointers that a kernel reads from memory are not followed.
std::vector<float> bytesInReach(const Trace& trace);

}  // namespace gpurr::sim
