// Turns a profile's annotations, which span times on the host, into ranges of operations.
#pragma once

#include "traces/import/profile/events.h"
#include "traces/model/trace.h"

namespace gpurr::inline traces {

// `threads` gives the trace's number for each thread that issued work. `origin` is the time of the first issue.
void addRanges(std::vector<ProcessEvents::Annotation> annotations, const std::map<int64_t, uint32_t>& threads,
               Nanoseconds origin, Trace& trace);

}  // namespace gpurr::inline traces
