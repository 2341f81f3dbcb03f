// Whether a launch can run in a partition. One that cannot does not fail: it hangs the GPU.
#pragma once

#include <optional>
#include <variant>

#include "gpu/launch_shape.h"
#include "gpu/partition.h"

namespace gpurr::inline gpu {

struct NoSmsLeft {};
struct BlockTooLarge {};
struct ClusterTooLarge {
  uint64_t clusterSize = 0;
  uint32_t largestGpcShare = 0;
};
struct GridNotResident {
  uint64_t blocks = 0;
  uint64_t resident = 0;
};
using Obstacle = std::variant<NoSmsLeft, BlockTooLarge, ClusterTooLarge, GridNotResident>;

std::optional<Obstacle> findObstacle(const LaunchShape& shape, const Partition& partition, const Profile& profile);

// The shape in a QMD, with no more shared memory on an SM than the QMD asks for.
LaunchShape shapeToFit(const QmdFields& qmd, const Profile& profile);
// Enables the fewest extra TPCs in `wanted` that let the launch run under the driver's own mask, or all of them.
TpcMask widenedToFit(const LaunchShape& shape, TpcMask wanted, const TpcMask& drivers, const Device& device);

// Completes the sentence "launch 41 ...".
std::string explain(const Obstacle& obstacle, const Partition& partition);

}  // namespace gpurr::inline gpu
