// The time that each piece of work took in one run, and which kernels shared the GPU meanwhile.
#pragma once

#include <set>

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
  std::vector<std::vector<Stay>> overlaps;  // kernels whose times include each other's; each group is sorted by start
  std::set<OperationId> overtakingCopies;   // those that ran within another copy's time, so on another engine
  SimTime inGuessedGraphs = 0;              // the time of graphs whose nodes were not timed
};

// `schedule` is the run's, if it has one.
RunTimes timesIn(const Run& run, const Trace& trace, const std::optional<ProfiledSchedule>& schedule);

}  // namespace gpurr::sim
