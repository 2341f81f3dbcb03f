// A launch as the block scheduler sees it, and how its blocks spread over a partition that it has to itself.
#pragma once

#include "gpu/occupancy.h"
#include "gpu/partition.h"
#include "traces/model/trace.h"

namespace gpurr::sim {

// In nanoseconds, with fractions, so that thousands of short waves add up to what was measured.
using SimTime = double;
inline SimTime asSimTime(Nanoseconds time) { return static_cast<SimTime>(time.count()); }

struct Grid {
  Occupancy occupancy;
  uint32_t clusterSize = 1;
  uint64_t blocks = 0;

  // Few warps, each with many registers or much shared memory, as in matrix products. Other kernels stream.
  bool isTiled() const { return occupancy.blocksPerSm * occupancy.perBlock.warps <= 16; }
  // Relative to a full SM's. Fewer blocks hide less of each other's stalls, so they are not faster in proportion.
  double waveTime(double blocksOnSm) const;
};

Grid gridOf(const LaunchShape& shape, const Profile& profile);

// The same for a whole trace, whose launches have few kinds of block.
class Grids {
 public:
  explicit Grids(const Profile& profile) : profile_(profile) {}
  Grid of(const LaunchShape& shape);

 private:
  const Profile& profile_;
  std::map<std::array<uint64_t, 6>, Occupancy> byBlock_;
};

// Of a launch, or of a copy or fill that the driver ran as a kernel of its own. Nothing for work that needs no SM.
std::optional<LaunchShape> shapeOfWork(const Operation& operation, const Trace& trace);
// On the trace's own GPU. It has no blocks for work that needs no SM.
Grid gridOfWork(const Operation& operation, const Trace& trace);

struct Footprint {
  uint32_t sms = 0;  // without those in GPCs too small for a cluster
  uint32_t blocksPerWave = 0;
  uint32_t inBusiestGpc = 0;  // of those blocks
  uint32_t lastOnOneSm = 0;   // in the partial wave at the end; zero without one
  uint64_t fullWaves = 0;

  bool operator==(const Footprint&) const = default;
};

// Nothing if the grid cannot run there.
std::optional<Footprint> footprintOf(const Grid& grid, const Partition& partition);
// In units of a full wave.
double timeOfWaves(const Grid& grid, const Footprint& footprint);

}  // namespace gpurr::sim
