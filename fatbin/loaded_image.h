// Device code as a program hands it to the driver: a pointer without a size.
#pragma once

#include "support/basics.h"

namespace gpurr {

// The bytes of a fat binary (also behind its wrapper), a cubin, or PTX with its closing zero.
// The image is trusted, so ask only about one that the driver has accepted.
ByteView extentOfLoadedImage(const void* image);

}  // namespace gpurr
