// Explains the gaps in a profile. A profiler gives true starts and ends, but not always what the work waited for.
#pragma once

#include "replayer/simulator/grid.h"

namespace gpurr::sim {

// Times are on the run's clock.
struct ProfiledSchedule {
  struct Entry {
    // Where its own time begins: at the end of what it followed, or one gap before its start if it came late.
    SimTime began = 0;
    // From its issue until it began, if no other work explains that wait: the driver or another process held it up.
    SimTime lateBy = 0;
  };

  std::vector<Entry> byOperation;
  // Work that had long been queued, and started just as work in another stream ended, waited for that work.
  std::vector<std::pair<OperationId, OperationId>> unnamedWaits;  // the earlier first
  SimTime hostAhead = 0;     // subtract this from a time of issue to get the run's clock
  uint64_t earlyStarts = 0;  // launches that started before the work ahead of them had ended
};

// Nothing unless the run is a profiler's timeline. A scenario's durations were measured apart, and are not one.
std::optional<ProfiledSchedule> scheduleOf(const Run& run, const Trace& trace);

}  // namespace gpurr::sim
