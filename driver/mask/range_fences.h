// Follows a program's NVTX ranges, for the rules of `gpurr run` that give a range a partition.
#pragma once

#include <string>

namespace gpurr {

// For work that this thread launches now: the glob of the latest open range that has a rule, or null.
const std::string* globOfOpenRange();

}  // namespace gpurr
