// The arguments of the driver's launches, copies and fills, in the project's terms.
#pragma once

#include <cuda.h>

#include <optional>

#include "gpu/function.h"
#include "gpu/transfer.h"

namespace gpurr {

// A launch gives a kernel's arguments as a pointer for each parameter, or already packed in its `extra` list.
Bytes packArguments(std::span<const Parameter> parameters, void* const* arguments);
ByteView packedArgumentsIn(void* const* extra);

CUlaunchAttribute cooperativeAttribute();
// How many bytes of its value a CUlaunchAttributeID uses. Nothing if it holds a handle, or is not known not to:
// such an attribute cannot be carried into another process.
std::optional<size_t> portableAttributeBytes(uint32_t id);

// Nothing if a side is an array. The spaces are not filled in, since only the driver knows them.
std::optional<Copy> copyOf(const CUDA_MEMCPY2D& description);
std::optional<Copy> copyOf(const CUDA_MEMCPY3D& description);

template <class Element>
Fill fillOf(DeviceAddress to, size_t pitch, Element value, size_t width, size_t height) {
  return {{Space::device, to, pitch}, {width * sizeof value, height}, value, sizeof value};
}

}  // namespace gpurr
