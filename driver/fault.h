// Errors of the GPU's work, as opposed to those of a call.
#pragma once

#include <optional>

#include "driver/driver.h"

namespace gpurr::inline driver {

// These end the context, and surface in whichever call comes next.
constexpr bool isKernelFault(CUresult result) {
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

inline std::optional<CUresult> faultIn(const std::exception& error) {
  const auto* failed = dynamic_cast<const DriverError*>(&error);
  return failed != nullptr && isKernelFault(failed->result()) ? std::optional(failed->result()) : std::nullopt;
}

}  // namespace gpurr::inline driver
