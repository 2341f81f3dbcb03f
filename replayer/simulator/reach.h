// How much memory a piece of work probably touches, which suggests how much memory holds it up.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::sim {

// By operation: for a launch, the bytes from each pointer among its arguments to the next one that any launch has, or
// to the end of the allocation. Frameworks cut many tensors from one allocation. Zero where nothing is known, as in a
// profile. Pointers that a kernel reads from memory are not followed.
std::vector<float> bytesInReach(const Trace& trace);

}  // namespace gpurr::sim
