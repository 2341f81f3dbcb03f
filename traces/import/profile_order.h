// Recovers from a profile's times the order in which its work was issued, and what waited for what.
#pragma once

#include "traces/import/import.h"
#include "traces/import/profile_events.h"

namespace gpurr::inline traces {

// Adds the streams, the operations and the profiler's run. The events are those of one GPU.
void addInIssueOrder(ProfileEvents events, Imported& imported);

}  // namespace gpurr::inline traces
