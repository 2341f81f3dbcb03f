// How long a kernel takes alone on one partition, given its times on others. docs/simulator.md gives the reasons.
#pragma once

#include "replayer/simulator/grid.h"

namespace gpurr::sim {

struct Sample {
  Footprint footprint;
  SimTime time = 0;  // with the gap before the kernel
};

struct MeasuredKernel {
  Grid grid;
  Footprint onWholeGpu;
  std::vector<Sample> samples;  // at least one, each on another footprint, the widest first
  double neighbourFill = 1;     // how much of the GPU the streaming kernels around it fill
};

struct Prediction {
  SimTime time = 0;
  double bandwidth = 0;      // the part of the chip's that it draws meanwhile
  SimTime extrapolated = 0;  // how far the time lies from the nearest that was measured
};

// `grid` is the kernel's own, unless this is another GPU.
Prediction predict(const MeasuredKernel& kernel, const Grid& grid, const Footprint& footprint);

// How much longer a kernel that draws `own` of the bandwidth takes while others draw `others`.
double slowdownByBandwidth(double own, double others);

}  // namespace gpurr::sim
