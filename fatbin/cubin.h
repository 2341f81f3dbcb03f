// What a cubin, of ABI 7 or 8, says about itself.
#pragma once

#include "fatbin/declarations.h"
#include "fatbin/image.h"

namespace gpurr::fatbin {

Image describeCubin(const Region& cubin);
Declarations declarationsOfCubin(const Region& cubin);

}  // namespace gpurr::fatbin
