// What sweeps of simulated runs have in common: expected errors and notes.
#pragma once

#include "analysis/sweep/scaling.h"
#include "replayer/backend.h"

namespace gpurr::inline analysis {

// A target that is a factor of the whole GPU's time moves with the error that all partitions share.
double errorAgainst(const Target& target, double error, double errorOnWholeGpu);
// Whether it does even if `time` is too short by the part `error` of the true time.
bool meets(Nanoseconds target, Nanoseconds time, double error);

// Every partition of a sweep would repeat these notes with figures of its own.
void dropNotesAboutPartition(RunInfo& run);

}  // namespace gpurr::inline analysis
