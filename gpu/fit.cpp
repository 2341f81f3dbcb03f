#include "gpu/fit.h"

#include "gpu/occupancy.h"
#include "support/format.h"

namespace gpurr {
namespace {

// Errs on the low side for clusters, whose blocks are taken to need an SM each.
uint64_t residentBlocks(const LaunchShape& shape, const Partition& partition, uint32_t blocksPerSm) {
  uint64_t sms = 0;
  for (const Topology::Gpc& share : partition.gpcShares()) sms += roundDown(share.size(), shape.clusterSize());
  return sms * blocksPerSm;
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

std::string explain(const Obstacle& obstacle, const Partition& partition) {
  return std::visit(
      Overloaded{
          [](NoSmsLeft) { return std::string("is left no SM to run on"); },
          [](BlockTooLarge) { return std::string("has blocks that need more than one SM of this GPU has"); },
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

}  // namespace gpurr
