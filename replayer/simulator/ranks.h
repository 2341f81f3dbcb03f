// Simulates the ranks of a job, each on a GPU of its own. An exchange begins when the last of its ranks gets there, and
// then takes as long as the shortest of their recorded times, which is the one that held no waiting.
#pragma once

#include "replayer/plan/side_by_side.h"
#include "replayer/simulator/simulator.h"

namespace gpurr::sim {

// `alone` keeps the stand-ins' recorded times.
std::vector<MemberRuns> simulateRanks(std::span<const Plan> plans, std::span<const Measurements> measurements,
                                      Placement placement);

}  // namespace gpurr::sim
