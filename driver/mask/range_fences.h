// Follows a program's NVTX ranges, for the rules of `gpurr run` that give a range a partition.
#pragma once

#include <optional>

#include "gpu/qmd.h"

namespace gpurr {

// For work that this thread launches now: that of the latest open range which has a rule, if there is one.
std::optional<TpcMask> fenceOfOpenRange();

// Warns at this process's exit about each rule that confined no launch.
void watchForUnusedRangeRules();

}  // namespace gpurr
