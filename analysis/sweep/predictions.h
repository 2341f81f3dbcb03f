// What sweeps of simulated runs have in common: deadlocks, expected errors and notes.
#pragma once

#include "analysis/sweep/scaling.h"
#include "replayer/backend.h"

namespace gpurr::inline analysis {

// A deadlock in the simulator is put into `obstacle`, and the result is then empty. On a GPU it ends the sweep, since
// the GPU may be left stuck. `earlier` is a run that the job has made; without one, nothing is caught.
Result runUnlessItDeadlocks(LoadedJob& job, const Setting& setting, const RunInfo* earlier,
                            std::optional<std::string>& obstacle);

// A target that is a factor of the whole GPU's time moves with the error that all partitions share.
double errorAgainst(const Target& target, double error, double errorOnWholeGpu);
// Whether it does even if `time` is too short by the part `error` of the true time.
bool meets(Nanoseconds target, Nanoseconds time, double error);

// Every partition of a sweep would repeat these notes with figures of its own.
void dropNotesAboutPartition(RunInfo& run);

}  // namespace gpurr::inline analysis
