// Arrays, which the virtual device keeps packed in plain memory, and the objects that show them to kernels.
#pragma once

#include "driver/arrays.h"

namespace gpurr::virtual_device {

std::optional<ArrayPlace> placeOfArray(CUarray array);

// What a texture or surface object shows at that level. Throws the GPU's fault if there is none.
const ArrayLevel& levelShownBy(uint64_t object, size_t level = 0);

}  // namespace gpurr::virtual_device
