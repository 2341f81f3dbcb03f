// How many blocks of a compiled kernel an SM holds.
#pragma once

#include "fatbin/declarations.h"
#include "fatbin/image.h"
#include "gpu/profile.h"

namespace gpurr::inline analysis {

// The limits of one SM of that architecture, with no SM count or memory. Throws if they are not known.
Profile profileOfArchitecture(fatbin::Architecture gpu);

struct OccupancyQuestion {
  Profile profile;
  std::optional<uint32_t> threads;  // default: what the kernel requires, else 256 or the most that it allows
  uint32_t dynamicSharedBytes = 0;
};

struct KernelOccupancy {
  uint32_t threads = 0;
  uint32_t blocksPerSm = 0;  // zero if such a block cannot be launched
  double fraction = 0;       // of the SM's warps
};

// Nothing unless the image is a linked cubin for that GPU.
std::optional<KernelOccupancy> occupancyOf(const fatbin::Kernel& kernel, const fatbin::Image& image,
                                           const OccupancyQuestion& question);

}  // namespace gpurr::inline analysis
