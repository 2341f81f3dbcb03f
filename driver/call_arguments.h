// The arguments of the driver's launches, copies and fills, in the project's terms.
#pragma once

#include <cuda.h>

#include <array>
#include <functional>
#include <optional>

#include "gpu/function.h"
#include "gpu/own_attributes.h"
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

// Attributes that are newer than the oldest supported toolkit.
constexpr uint32_t kPreferredClusterDimension = 11;
constexpr uint32_t kPreferredCarveout = 14;
constexpr uint32_t kNvlinkCentricScheduling = 16;
constexpr uint32_t kPortableClusterSizeMode = 17;
constexpr uint32_t kSharedMemoryMode = 18;
constexpr FunctionAttribute kFunctionSharedMemoryMode{17};  // the last that is known

// A replay makes every handle up to the last.
constexpr uint32_t kMostConditionHandles = 4096;

// Where an array's elements would lie if they were packed in plain memory.
struct ArrayPlace {
  Region region;
  size_t elementBytes = 1;
};
using LocateArray = std::function<std::optional<ArrayPlace>(CUarray)>;

// Nothing if a side is an array that cannot be located. The spaces are not filled in, since only the driver knows them.
std::optional<Copy> copyOf(const CUDA_MEMCPY2D& description, const LocateArray& locate = {});
std::optional<Copy> copyOf(const CUDA_MEMCPY3D& description, const LocateArray& locate = {});
std::optional<Copy> copyOf(const CUDA_MEMCPY3D_PEER& description, const LocateArray& locate = {});

// The arguments of batched copies, which the oldest supported toolkit does not declare.
enum class SourceAccess : uint32_t { inStreamOrder = 1, duringCall = 2, atAnyTime = 3 };
struct CopyAttributes {
  SourceAccess access = SourceAccess::inStreamOrder;
  std::array<CUmemLocation, 2> hints{};
  uint32_t flags = 0;
};
struct BatchedCopy3D {
  struct Side {
    enum class Type : uint32_t { pointer = 1, array = 2 } type = Type::pointer;
    uint64_t base = 0;
    // In elements. For a pointer, its row's length and its slice's height, or zeros if packed. For an array, the
    // offset.
    std::array<size_t, 3> geometry{};
  };
  Side from, to;
  std::array<size_t, 3> elements{};
  SourceAccess access = SourceAccess::inStreamOrder;
  uint32_t flags = 0;
};
std::optional<Copy> copyOf(const BatchedCopy3D& description, const LocateArray& locate = {});

// With unified addresses.
CUDA_MEMCPY3D descriptionOf(const Copy& copy);

Fill fillOf(const CUDA_MEMSET_NODE_PARAMS& node);

template <class Element>
Fill fillOf(DeviceAddress to, size_t pitch, Element value, size_t width, size_t height) {
  return {{Space::device, to, pitch}, {width * sizeof value, height}, value, sizeof value};
}

}  // namespace gpurr::inline driver
