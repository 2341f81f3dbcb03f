// The host's work on every byte that leaves the GPU. Done slowly, it takes the cores that the program needs.
#pragma once

#include "support/basics.h"

namespace gpurr::inline recorder {

// Copies whole pages to the start of a page, and gives what checksumOf() does.
uint64_t copyAndChecksum(std::byte* to, ByteView from, bool isAligned);

}  // namespace gpurr::inline recorder
