// How long the launches that talk to other GPUs are assumed to take.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline replayer {

// As it was recorded, or for a dry run as it was borrowed. Zero if unknown.
Nanoseconds recordedTimeOf(const StandIn& standIn, const Trace& trace);

// Of those that have one. The first also waited while its peers' recorders opened their windows, so it gets no more
// than the others of about its size would need.
std::map<OperationId, Nanoseconds> assumedTimesOf(const Trace& trace, double scale);

}  // namespace gpurr::inline replayer
