// How much of an SM a block takes.
#pragma once

#include <cstdint>

#include "gpu/launch_shape.h"
#include "gpu/profile.h"

namespace gpurr {

struct SmResources {
  uint32_t blocks = 0;
  uint32_t warps = 0;
  uint32_t registers = 0;
  uint32_t sharedBytes = 0;
};

struct Occupancy {
  SmResources perBlock;      // rounded up as the hardware allocates
  uint32_t blocksPerSm = 0;  // on an otherwise idle SM; zero if a block does not fit at all
};

SmResources resourcesOfSm(const Profile& profile);
Occupancy occupancyOf(const LaunchShape& shape, const Profile& profile);

}  // namespace gpurr
