// Finds a sweep among runs that have been made already.
#pragma once

#include "analysis/compare/measured.h"
#include "analysis/sweep/scaling.h"

namespace gpurr::inline analysis {

// Runs of one workload that differ only in their partition.
struct Curve {
  std::vector<Measured> runs;  // by size, ending with the largest
  std::optional<size_t> knee;
};

// Of the runs that are like the last one. None unless they have three sizes.
std::optional<Curve> curveAmong(const std::vector<Measured>& runs);

}  // namespace gpurr::inline analysis
