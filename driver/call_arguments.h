// The arguments of the driver's launches, copies and fills, in the project's terms.
#pragma once

#include <cuda.h>

#include <optional>

#include "gpu/function.h"
#include "gpu/transfer.h"

namespace gpurr::inline driver {

// A launch gives a kernel's arguments as a pointer for each parameter, or already packed in its `extra` list.
void gatherArguments(std::span<const Parameter> parameters, void* const* arguments, void* const* extra, Bytes& into);

inline Bytes argumentBytes(std::span<const Parameter> parameters, void* const* arguments, void* const* extra) {
  Bytes packed;
  gatherArguments(parameters, arguments, extra, packed);
  return packed;
}

CUlaunchAttribute cooperativeAttribute();
// How many bytes of its value a CUlaunchAttributeID uses. Nothing if it holds a handle, or is not known not to:
// such an attribute cannot be carried into another process.
std::optional<size_t> portableAttributeBytes(uint32_t id);

// Nothing if a side is an array. The spaces are not filled in, since only the driver knows them.
std::optional<Copy> copyOf(const CUDA_MEMCPY2D& description);
std::optional<Copy> copyOf(const CUDA_MEMCPY3D& description);

// With unified addresses.
CUDA_MEMCPY3D descriptionOf(const Copy& copy);

// The bytes of an array, packed tightly; nothing for formats whose size is not known here.
std::optional<Extent> extentOf(const CUDA_ARRAY3D_DESCRIPTOR& array);
enum class Direction : uint8_t { toArray, fromArray };
CUDA_MEMCPY3D wholeArrayCopy(Direction direction, CUarray array, const Extent& extent, std::byte* host);

Fill fillOf(const CUDA_MEMSET_NODE_PARAMS& node);

template <class Element>
Fill fillOf(DeviceAddress to, size_t pitch, Element value, size_t width, size_t height) {
  return {{Space::device, to, pitch}, {width * sizeof value, height}, value, sizeof value};
}

}  // namespace gpurr::inline driver
