// Unpacking is most of the work of reading a library, and its images do not depend on each other.
#pragma once

#include <functional>

#include "fatbin/unpacker.h"

namespace gpurr::fatbin {

// Calls `work` with each index below `count`, on a few threads. If several calls throw, the first by index wins.
void shareOut(size_t count, const std::function<void(size_t index, Unpacker& unpacker)>& work);

}  // namespace gpurr::fatbin
