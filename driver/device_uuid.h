// Names a card across processes, whatever CUDA_VISIBLE_DEVICES says in each.
#pragma once

#include <array>

namespace gpurr::inline driver {

using DeviceUuid = std::array<char, 16>;

}  // namespace gpurr::inline driver
