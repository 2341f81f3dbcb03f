// What limits a kernel that was timed only once. docs/simulator.md gives the reasons.
#pragma once

#include <cmath>

#include "replayer/simulator/constants.h"
#include "replayer/simulator/grid.h"

namespace gpurr::sim {

// Bottlenecks add as fourth powers: the largest decides, with a soft knee. Unlike pow(), square roots give the same
// bits on every machine.
inline double fourth(double value) { return value * value * value * value; }
inline double fourthRoot(double value) { return std::sqrt(std::sqrt(value)); }

inline const KernelClass& classOf(const Grid& grid, const Constants& constants) {
  return grid.isTiled() ? constants.tiled : constants.streaming;
}

struct Bottlenecks {
  // Fourth powers of parts of the kernel's time. The rest is neither's, such as the time to start its blocks.
  double sms = 1;
  double memory = 0;
  double traffic = 1;  // near zero for a kernel that hardly uses memory, and otherwise near one
};

// `body` is its time on `footprint`, without its latency. `bytesInReach` is zero if unknown.
Bottlenecks guessBottlenecks(const Grid& grid, const Footprint& footprint, SimTime body, double bytesInReach,
                             const Constants& constants);

// For a kernel that was never timed by itself. It is only good for comparing kernels.
SimTime roughTimeOf(const Grid& grid, const Footprint& footprint, double bytesInReach, const Constants& constants);

}  // namespace gpurr::sim
