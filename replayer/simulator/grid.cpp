#include "replayer/simulator/grid.h"

#include <cmath>

namespace gpurr::sim {

double Grid::waveTime(double blocksOnSm) const {
  // Below about this many warps an SM waits for their stalls, and above it they wait for the SM.
  const double busy = isTiled() ? 3.7 : 5.9;
  const auto squaredTimeOf = [&](double count) {
    const double warps = count * occupancy.perBlock.warps;
    return warps * warps + busy * busy;
  };
  return std::sqrt(squaredTimeOf(blocksOnSm) / squaredTimeOf(occupancy.blocksPerSm));
}

Grid gridOf(const LaunchShape& shape, const Profile& profile) {
  return {occupancyOf(shape, profile), static_cast<uint32_t>(shape.clusterSize()), shape.blocks()};
}

Grid Grids::of(const LaunchShape& shape) {
  const auto [entry, isNew] =
      byBlock_.try_emplace({shape.block.volume(), shape.registers, shape.sharedBytes,
                            static_cast<uint64_t>(shape.carveoutPercent), shape.barriers, shape.clusterSize()});
  if (isNew) entry->second = occupancyOf(shape, profile_);
  return {entry->second, static_cast<uint32_t>(shape.clusterSize()), shape.blocks()};
}

std::optional<LaunchShape> shapeOfWork(const Operation& operation, const Trace& trace) {
  if (const auto* launch = operation.as<Launch>()) return shapeOf(*launch, trace[launch->function]);
  // The driver may copy the bulk with one kernel, and the last bytes with another.
  std::optional<LaunchShape> largest;
  for (const Bytes& qmd : operation.qmds) {
    const QmdLayout* layout = QmdLayout::of(qmd);
    if (layout == nullptr) continue;
    const LaunchShape shape = layout->decode(qmd).shape;
    if (shape.clusterSize() == 1 && !shape.cooperative && shape.blocks() > (largest ? largest->blocks() : 0))
      largest = shape;
  }
  return largest;
}

Grid gridOfWork(const Operation& operation, const Trace& trace) {
  const std::optional<LaunchShape> shape = shapeOfWork(operation, trace);
  return shape ? gridOf(*shape, trace.device.profile) : Grid();
}

std::optional<Footprint> footprintOf(const Grid& grid, const Partition& partition) {
  const uint32_t blocksPerSm = grid.occupancy.blocksPerSm;
  Footprint footprint;
  for (const Topology::Gpc& share : partition.gpcShares()) {
    if (share.size() < grid.clusterSize) continue;
    const auto sms = static_cast<uint32_t>(share.size());
    const uint32_t blocks = roundDown(sms * blocksPerSm, grid.clusterSize);
    footprint.sms += sms;
    footprint.blocksPerWave += blocks;
    footprint.inBusiestGpc = std::max(footprint.inBusiestGpc, blocks);
  }
  if (footprint.blocksPerWave == 0) return std::nullopt;
  footprint.fullWaves = grid.blocks / footprint.blocksPerWave;
  const uint64_t rest = grid.blocks % footprint.blocksPerWave;
  footprint.lastOnOneSm = static_cast<uint32_t>(divideUp(rest * blocksPerSm, footprint.blocksPerWave));
  return footprint;
}

double timeOfWaves(const Grid& grid, const Footprint& footprint) {
  const double last = footprint.lastOnOneSm > 0 ? grid.waveTime(footprint.lastOnOneSm) : 0;
  return static_cast<double>(footprint.fullWaves) + last;
}

}  // namespace gpurr::sim
