// What the kernels of resource_kernels.cu compute, on a GPU and in the stand-in driver.
#pragma once

#include "tests/programs/kernels.h"

namespace gpurr::test {

// Returns the cell and counts it down to zero, so that every loop that it steers ends.
GPURR_ANYWHERE uint32_t countDown(uint32_t& cell) { return cell > 0 ? cell-- : 0; }

GPURR_ANYWHERE uint32_t stirred(uint32_t value, uint32_t salt) { return value * 31 + salt; }

}  // namespace gpurr::test
