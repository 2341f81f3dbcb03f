// What one piece of work asks of the GPU, and how long it takes alone.
#pragma once

#include "replayer/simulator/grid.h"

namespace gpurr::sim {

// From a kernel's last instruction to the next one's first, on an H100.
constexpr SimTime kGapInStream = 1950;
constexpr SimTime kGapInGraph = 770;
inline SimTime gapBefore(const Operation& operation) { return operation.isGraphNode ? kGapInGraph : kGapInStream; }

enum class CopyEngine : uint8_t { none, upload, download };

inline CopyEngine engineOf(const Operation& operation) {
  const auto* copy = operation.as<Copy>();
  if (copy == nullptr || !copy->involvesHost()) return CopyEngine::none;
  return copy->isUpload() ? CopyEngine::upload : CopyEngine::download;
}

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
  bool isAwaited = false;       // other ranks want to know when it has its SMs
  bool awaitsPeers = false;     // it keeps them until it is released

  SimTime waveTime(uint32_t blocksOnSm) const {
    return hasFixedBlocks ? fullWave : fullWave * grid.waveTime(blocksOnSm);
  }
  uint32_t blocksOnSmAtFirst() const {
    return footprint.fullWaves > 0 ? grid.occupancy.blocksPerSm : footprint.lastOnOneSm;
  }
  SimTime wavesAlone() const {
    return static_cast<double>(footprint.fullWaves) * fullWave +
           (footprint.lastOnOneSm > 0 ? waveTime(footprint.lastOnOneSm) : 0);
  }
  // For a kernel whose grid, footprint and latency are set. `time` includes the latency.
  void setTimeAlone(SimTime time) {
    latency = std::min(latency, time);
    fullWave = (time - latency) / timeOfWaves(grid, footprint);
  }
};

}  // namespace gpurr::sim
