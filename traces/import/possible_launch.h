// Refuses an imported launch that its GPU could never have run.
#pragma once

#include "gpu/fit.h"
#include "gpu/occupancy.h"
#include "support/error.h"

namespace gpurr::inline traces {

inline void requirePossibleLaunch(const LaunchShape& shape, const Partition& partition, const Profile& profile) {
  if (shape.clusterSize() > 1 && !hasClusters(profile)) throw badInput("{} has no clusters", profile.name);
  const std::optional<Obstacle> obstacle = findObstacle(shape, partition, profile);
  if (!obstacle) return;
  if (!std::holds_alternative<BlockTooLarge>(*obstacle)) throw badInput("it {}", explain(*obstacle, partition));
  throw badInput("no SM of {} holds a block of {} threads with {} registers each and {} bytes of shared memory",
                 profile.name, shape.block.volume(), shape.registers, shape.sharedBytes);
}

}  // namespace gpurr::inline traces
