// What a cubin, of ABI 7 or 8, says about itself.
#pragma once

#include <map>

#include "fatbin/declarations.h"
#include "fatbin/image.h"

namespace gpurr::fatbin {

Image describeCubin(const Region& cubin);
Declarations declarationsOfCubin(const Region& cubin);

// What only a loader needs.
struct LoadedFacts {
  uint32_t virtualSm = 0;  // of the PTX that it was compiled from
  uint64_t constantBytes = 0;
  std::map<std::string, ByteView> initialBytes;  // by variable, where they are not all zeros; they point into the cubin
};

LoadedFacts loadedFactsOf(const Region& cubin);

// Static shared memory, without what the driver reserves: from sm_90 on, a cubin's figure includes that.
inline uint64_t ownSharedBytes(const Resources& resources, const Image& image, uint64_t reserved) {
  return resources.shared - (image.architecture.sm >= 90 ? std::min(resources.shared, reserved) : 0);
}

}  // namespace gpurr::fatbin
