// Looks inside images, whichever kind they are.
#pragma once

#include "fatbin/container.h"
#include "fatbin/declarations.h"
#include "fatbin/unpacker.h"

namespace gpurr::fatbin {

// What a driver takes as one module: a fat binary, or a cubin or PTX as if it were a fat binary's only image.
bool startsAsModule(ByteView bytes);
Container readModule(const Region& region, Budget& budget);

// Nothing for an opaque image.
Declarations declarationsOf(const Image& image, Unpacker& unpacker);

// Fills in what only the cubin says, and its entry's header does not. This unpacks the cubin.
void inspect(Image& image, Unpacker& unpacker);
// Unpacks only the start.
bool isRelocatable(const Image& image, Unpacker& unpacker);

}  // namespace gpurr::fatbin
