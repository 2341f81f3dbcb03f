// How long a kernel takes alone on one partition, given its times on others. docs/simulator.md gives the reasons.
#pragma once

#include "replayer/simulator/constants.h"
#include "replayer/simulator/cost.h"

namespace gpurr::sim {

struct Sample {
  Footprint footprint;
  SimTime time = 0;          // with the gap before the kernel
  SimTime doubt = 0;         // how far off that may be
  SimTime interruption = 0;  // the part of it that seems to be a wait, which no partition changes
};

struct MeasuredKernel {
  Grid grid;
  Footprint onWholeGpu;
  std::vector<Sample> samples;  // at least one, each on another footprint, the widest first
  SimTime gap = kGapInStream;
  double bytesInReach = 0;  // zero if unknown
  const Constants* constants = nullptr;
};

struct Prediction {
  // Its bottleneck is a guess, or its shape or the little memory in its reach point to the SMs, or several times tell.
  enum class Basis : uint8_t { guess, boundBySms, fit };

  SimTime time = 0;
  double bandwidth = 0;         // the part of the chip's that it draws meanwhile
  SimTime extrapolated = 0;     // how far the time lies from the nearest that was measured
  SimTime beyondTrend = 0;      // the part of that which the trend of several measurements does not show
  SimTime ifTilesAreFixed = 0;  // for a persistent kernel that was measured once; otherwise `time`
  SimTime doubt = 0;            // of the nearest measurement
  SimTime interruption = 0;     // likewise
  Basis basis = Basis::guess;
};

// `grid` is the kernel's own, unless this is another GPU.
Prediction predict(const MeasuredKernel& kernel, const Grid& grid, const Footprint& footprint);

// How much longer a kernel that draws `own` of the bandwidth takes while others draw `others`.
double slowdownByBandwidth(double own, double others);

}  // namespace gpurr::sim
