// What each step of a plan asks of the GPU, and how long it takes alone.
#pragma once

#include "replayer/plan/plan.h"
#include "replayer/simulator/grid.h"

namespace gpurr::sim {

enum class CopyEngine : uint8_t { none, upload, download };

struct Cost {
  SimTime latency = 0;  // before the first block starts, or the whole time of work that needs no SM
  Grid grid;            // without blocks for such work
  Footprint footprint;
  SimTime fullWave = 0;
  double bandwidth = 0;  // the part of the chip's that it draws
  CopyEngine engine = CopyEngine::none;
  bool hasFixedBlocks = false;  // they take `fullWave`, whatever runs beside them
  bool isCooperative = false;   // no block starts until all can
  bool hasGridBarrier = false;  // no block ends until all have started

  SimTime waveTime(uint32_t blocksOnSm) const {
    return hasFixedBlocks ? fullWave : fullWave * grid.waveTime(blocksOnSm);
  }
  SimTime wavesAlone() const {
    return static_cast<double>(footprint.fullWaves) * fullWave +
           (footprint.lastOnOneSm > 0 ? waveTime(footprint.lastOnOneSm) : 0);
  }
};

struct Costs {
  std::vector<Cost> byStep;
  RunInfo run;  // the plan's, with how far the times can be trusted
};

// Throws if the trace has no times to start from.
Costs costsOf(const Plan& plan);

}  // namespace gpurr::sim
