// Gives a dry run, whose kernels never ran, the times of a recording in which they did.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::sim {

// Matches by kernel and shape. The Nth launch gets the time of the baseline's Nth, or the median if there is none.
// The run's notes name the kernels that got none. Throws if the baseline has no times, or is of another kind of GPU.
Run borrowTimes(const Trace& dryRun, const Trace& baseline);

void requireLendable(const Trace& baseline, const Profile& borrower);

}  // namespace gpurr::sim
