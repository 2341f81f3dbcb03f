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
  std::map<OperationId, SimTime> interruptions;  // how long launches of a recording may have waited for another process
  std::vector<std::vector<OperationId>> guessedGraphs;  // the nodes of each launch that was timed only as a whole
  SimTime lostToSharing = 0;                            // what kernels that overlapped added to each other's times
};

// `schedule` is the run's, if it has one.
RunTimes timesIn(const Run& run, const Trace& trace, const std::optional<ProfiledSchedule>& schedule,
                 std::span<const float> bytesInReach, const Constants& constants);

}  // namespace gpurr::sim
