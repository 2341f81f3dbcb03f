// Where the driver starts to put its pools.
#pragma once

#include "gpu/ids.h"

namespace gpurr::inline driver {

#ifdef __SANITIZE_ADDRESS__
constexpr DeviceAddress kFirstPool{0x50'0000'0000};  // for the stand-in: ASan keeps the real place for itself
#else
constexpr DeviceAddress kFirstPool{0x3'0200'0000};
#endif

}  // namespace gpurr::inline driver
