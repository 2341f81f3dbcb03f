// The time that each piece of work took in one run, and which kernels shared the GPU meanwhile.
#pragma once

#include <set>

#include "replayer/simulator/constants.h"
#include "replayer/simulator/cost.h"
#include "replayer/simulator/profiled_schedule.h"

namespace gpurr::sim {

struct RunTimes {
  // When a kernel could have had SMs, which is after the gap before it, and when it ended.
  struct Stay {
    OperationId operation{};
    SimTime start = 0;
    SimTime end = 0;
  };

  std::vector<SimTime> byOperation;         // with the gap before it; zero where nothing was measured
  std::vector<float> doubts;                // by operation: how far off that may be
  std::vector<std::vector<Stay>> overlaps;  // kernels whose times include each other's; each group is sorted by start
  std::set<OperationId> overtakingCopies;   // those that ran within another copy's time, so on another engine
  uint64_t interrupted = 0;                 // launches of a recording that may have waited for another process
  bool hasGuessedGraphs = false;            // whose nodes were not timed
  SimTime lostToSharing = 0;                // what kernels that overlapped added to each other's times
};

// `schedule` is the run's, if it has one.
RunTimes timesIn(const Run& run, const Trace& trace, const std::optional<ProfiledSchedule>& schedule,
                 const Constants& constants);

}  // namespace gpurr::sim
