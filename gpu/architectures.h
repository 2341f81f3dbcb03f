// What one SM of each architecture holds, from the CUDA programming guide.
#pragma once

#include <optional>

#include "gpu/profile.h"

namespace gpurr::inline gpu {

// `sm` is 90 for sm_90. The profile has no name and no count of SMs.
std::optional<Profile> publishedLimitsOf(uint64_t sm);

}  // namespace gpurr::inline gpu
