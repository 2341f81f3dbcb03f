// Turns a profile's work and waits into operations, and infers from its times what it does not say was waited for.
#pragma once

#include "traces/import/import.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

// Adds the streams, the operations, the ranges and the profiler's run. The events are those of one GPU, and their work
// is sorted by its start.
void addInIssueOrder(ProcessEvents& events, const ProfileEvents& profile, Imported& imported);

}  // namespace gpurr::inline traces
