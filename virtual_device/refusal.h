// How the virtual device fails a call: with the code that the real driver would return.
#pragma once

#include "driver/driver.h"

namespace gpurr::virtual_device {

inline void require(bool holds, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) throw DriverError(otherwise, "refused by the virtual device");
}

}  // namespace gpurr::virtual_device
