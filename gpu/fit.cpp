#include "gpu/fit.h"

#include "gpu/occupancy.h"
#include "support/format.h"

namespace gpurr::inline gpu {
namespace {

// This underestimates for clusters, because it assumes that each of their blocks needs its own SM.
uint64_t residentBlocks(const LaunchShape& shape, const Partition& partition, uint32_t blocksPerSm) {
  uint64_t sms = 0;
  for (const Topology::Gpc& share : partition.gpcShares()) sms += roundDown(share.size(), shape.clusterSize());
  return sms * blocksPerSm;
}

// Picks the GPC that needs the fewest TPCs to hold one more cluster. A tie goes to the fullest GPC.
std::optional<MaskBit> bestBitToFree(uint64_t clusterSize, const TpcMask& wanted, const TpcMask& drivers,
                                     const Topology& topology) {
  std::optional<MaskBit> best;
  std::pair<uint64_t, int64_t> bestRank;
  for (const Topology::Gpc& gpc : topology.gpcs()) {
    uint64_t allowed = 0;
    std::vector<MaskBit> spare;
    for (const SmId sm : gpc) {
      const MaskBit bit = topology.maskBitOf(sm);
      if (drivers[number(bit)]) continue;
      if (wanted[number(bit)]) spare.push_back(bit);
      if (!wanted[number(bit)]) ++allowed;
    }
    const uint64_t missing = clusterSize - allowed % clusterSize;
    const std::pair rank(missing, -static_cast<int64_t>(allowed));
    if (spare.size() < missing || (best && rank >= bestRank)) continue;
    best = spare.front();
    bestRank = rank;
  }
  return best;
}

}  // namespace

std::optional<Obstacle> findObstacle(const LaunchShape& shape, const Partition& partition, const Profile& profile) {
  if (partition.sms().empty()) return NoSmsLeft{};
  const uint32_t blocksPerSm = occupancyOf(shape, profile).blocksPerSm;
  if (blocksPerSm == 0) return BlockTooLarge{};
  // A cluster's blocks must all be resident in one GPC, and a cooperative grid's on the GPU, or they wait forever.
  if (shape.clusterSize() > partition.largestGpcShare()) {
    return ClusterTooLarge{shape.clusterSize(), partition.largestGpcShare()};
  }
  if (shape.cooperative) {
    const uint64_t resident = residentBlocks(shape, partition, blocksPerSm);
    if (shape.blocks() > resident) return GridNotResident{shape.blocks(), resident};
  }
  return std::nullopt;
}

LaunchShape shapeToFit(const QmdFields& qmd, const Profile& profile) {
  LaunchShape shape = qmd.shape;
  if (qmd.sharedConfiguration) {
    shape.carveoutPercent =
        static_cast<int32_t>(std::min(100U, *qmd.sharedConfiguration * 100 / profile[Attribute::sharedBytesPerSm]));
  }
  return shape;
}

TpcMask widenedToFit(const LaunchShape& shape, TpcMask wanted, const TpcMask& drivers, const Device& device) {
  while (findObstacle(shape, Partition::leftBy(wanted | drivers, device.topology), device.profile)) {
    const std::optional<MaskBit> bit =
        bestBitToFree(std::max<uint64_t>(1, shape.clusterSize()), wanted, drivers, device.topology);
    if (!bit) return {};
    wanted.reset(number(*bit));
  }
  return wanted;
}

std::string explain(const Obstacle& obstacle, const Partition& partition) {
  return std::visit(
      Overloaded{
          [](NoSmsLeft) { return std::string("is left no SM to run on"); },
          [](BlockTooLarge) { return std::string("has blocks that are too large for one SM of this GPU"); },
          [&](ClusterTooLarge cluster) {
            return format("runs in clusters of {} blocks, but {} leaves at most {} SMs in any GPC", cluster.clusterSize,
                          partition.name(), cluster.largestGpcShare);
          },
          [&](GridNotResident grid) {
            return format("is cooperative and needs its {} blocks resident at once, but {} holds only {}", grid.blocks,
                          partition.name(), grid.resident);
          },
      },
      obstacle);
}

}  // namespace gpurr::inline gpu
