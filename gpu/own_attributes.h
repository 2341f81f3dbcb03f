// Launch attributes that only a trace has. trace.capnp explains them.
#pragma once

#include <cstdint>

namespace gpurr::inline gpu {

constexpr uint32_t kAfterPersistingL2Reset = 0x8000;
constexpr uint32_t kLastConditionHandle = 0x8001;
constexpr uint32_t kTexturesInForce = 0x8002;

}  // namespace gpurr::inline gpu
