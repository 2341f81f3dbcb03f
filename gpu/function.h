// What the driver says about a kernel.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

namespace gpurr::inline gpu {

// The values of CUfunction_attribute.
enum class FunctionAttribute : uint16_t {
  maxThreadsPerBlock = 0,
  staticSharedBytes = 1,
  constantBytes = 2,
  localBytes = 3,
  registers = 4,
  ptxVersion = 5,
  binaryVersion = 6,
  cacheModeCa = 7,
  maxDynamicSharedBytes = 8,
  carveoutPercent = 9,
  clusterSizeMustBeSet = 10,
  requiredClusterX = 11,
  requiredClusterY = 12,
  requiredClusterZ = 13,
  nonPortableClusterSize = 14,
  clusterSchedulingPolicy = 15,

  // These are gpurr's own attributes. trace.capnp explains them.
  barriers = 0x8000,
  hasGridBarrier = 0x8001,
  waitsForPeers = 0x8002,
};
constexpr uint16_t kFunctionAttributeCount = 16;

// Where an argument lies in the bytes that a kernel is given.
struct Parameter {
  uint32_t offset = 0;
  uint32_t size = 0;
  auto operator<=>(const Parameter&) const = default;
};

constexpr size_t kMaxArgumentBytes = 32764;

}  // namespace gpurr::inline gpu
