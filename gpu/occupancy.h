// How much of an SM a block takes.
#pragma once

#include <cstdint>

#include "gpu/launch_shape.h"
#include "gpu/profile.h"

namespace gpurr::inline gpu {

constexpr uint32_t kMaxBarriersPerBlock = 16;

struct SmResources {
  uint32_t blocks = 0;
  uint32_t warps = 0;
  uint32_t registers = 0;
  uint32_t sharedBytes = 0;
  uint32_t barriers = 0;
};

struct Occupancy {
  SmResources perBlock;      // rounded up as the hardware allocates
  uint32_t blocksPerSm = 0;  // on an otherwise idle SM; zero if a block does not fit at all
  // Sizes of an SM's shared memory, in bytes: the least that the kernel runs on, and what it sets an idle SM to.
  uint32_t leastConfiguration = 0;
  uint32_t preferredConfiguration = 0;
};

// Of all kernels together. This was seen on an H100; the toolkit's calculator knows no clusters.
constexpr uint32_t kMaxClusteredBlocksPerSm = 8;
inline bool hasClusters(const Profile& profile) { return profile[Attribute::computeMajor] >= 9; }
SmResources resourcesOfSm(const Profile& profile);
Occupancy occupancyOf(const LaunchShape& shape, const Profile& profile);

}  // namespace gpurr::inline gpu
