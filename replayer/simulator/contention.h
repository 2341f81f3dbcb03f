// Takes out of a measured time what the kernels beside it added, because a simulation adds that again.
#pragma once

#include <span>

#include "replayer/simulator/block_scheduler.h"

namespace gpurr::sim {

// A kernel as a run saw it, with a first estimate of its time alone.
struct Sighting {
  Cost cost;
  const Territory* territory = nullptr;
  int32_t priority = 0;
  SimTime start = 0;  // after its latency
  SimTime end = 0;
};

// Lets the block scheduler run kernels that overlapped, each from its measured start to its measured end. Returns for
// each the factor by which its waves would have to be longer to end just then. `kernels` is sorted by start.
std::vector<double> stretchesToFit(std::span<const Sighting> kernels, const Profile& profile);

}  // namespace gpurr::sim
