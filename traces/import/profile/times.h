// Finds the times in a profile that cannot be true, so that they do not become a wrong total.
#pragma once

#include "traces/import/import.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

// Leaves out work that has no usable time, cuts work short that cannot have lasted so long, and notes both. What is
// left is sorted by its start.
void mendTimes(ProcessEvents& events, Imported& imported);

}  // namespace gpurr::inline traces
