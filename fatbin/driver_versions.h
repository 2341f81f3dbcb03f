// The first driver that supports each GPU and PTX version, as cuDriverGetVersion gives it: 12040 for 12.4.
#pragma once

#include "fatbin/image.h"

namespace gpurr::fatbin {

constexpr uint32_t kFirstDriverForZstd = 12040;

uint32_t firstDriverForPtx(Version ptx);
// Zero for a GPU that is older than CUDA 11, or newer than this table.
uint32_t firstDriverForGpu(Architecture gpu);
// Nothing for a GPU that today's drivers support.
std::optional<uint32_t> lastDriverForGpu(Architecture gpu);

std::string nameOfDriver(uint32_t version);

}  // namespace gpurr::fatbin
