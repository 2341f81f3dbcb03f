// What stands in the way of comparing two runs. A gate must not pass by accident.
#pragma once

#include "analysis/compare/comparison.h"

namespace gpurr {

// Why nothing about the two can be relied on.
std::vector<std::string> doubtsAboutTraces(const Measured& before, const Measured& after);
// Why their times cannot.
std::vector<std::string> doubtsAboutTimes(const Measured& before, const Measured& after, const Criteria& criteria,
                                          const std::vector<Comparison::Row>& kernels);
// What may explain a difference in time: the GPU, the driver, clocks, throttling.
std::vector<std::string> notesOnConditions(const Measured& before, const Measured& after);

}  // namespace gpurr
