// What makes a comparison of two runs doubtful, so that a gate never passes by accident.
#pragma once

#include "analysis/compare/comparison.h"

namespace gpurr::inline analysis {

// Why nothing in the two runs can be relied on.
Notes doubtsAboutTraces(const Measured& before, const Measured& after);
// Why their times cannot be relied on.
Notes doubtsAboutTimes(const Measured& before, const Measured& after, const Criteria& criteria,
                       const std::vector<Comparison::Row>& kernels);
// Adds a doubt if much of the work on both sides is in kernels that the other side lacks. `unpaired` holds their rows.
void doubtUnpaired(const Comparison& result, const std::vector<Comparison::Row>& unpaired, Notes& doubts);
// What may explain a difference in time: the GPU, the driver, clocks, throttling.
Notes notesOnConditions(const Measured& before, const Measured& after);

}  // namespace gpurr::inline analysis
