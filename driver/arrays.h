// CUDA's arrays have no addresses. A trace gives each the addresses that its elements would have if they were packed
// in plain memory, far above any real address, so that a copy to or from an array is like any other.
#pragma once

#include "driver/call_arguments.h"
#include "driver/driver.h"

namespace gpurr::inline driver {

constexpr DeviceAddress kFirstArrayAddress{uint64_t{1} << 56};

// A plain array, or one level of a mipmapped one.
struct ArrayLevel {
  CUarray array = nullptr;
  DeviceAddress address{};
  Extent extent;
  size_t elementBytes = 1;

  AddressRange range() const { return {address, extent.bytes()}; }
  ArrayPlace place() const { return {Region::packed(Space::device, address, extent), elementBytes}; }
  // Of all of it, to or from host memory at that address.
  Copy upload(DeviceAddress host) const {
    return {place().region, Region::packed(Space::pageable, host, extent), extent};
  }
  Copy download(DeviceAddress host) const { return {upload(host).from, place().region, extent}; }
};

// Nothing for an array that cannot be copied whole: a sparse one, or one whose format is compressed or for video.
std::optional<ArrayLevel> levelOf(CUarray array, const CUDA_ARRAY3D_DESCRIPTOR& descriptor, DeviceAddress address);
// The levels follow each other from `address` on. Empty if they cannot be copied.
std::vector<ArrayLevel> levelsOf(const Driver& driver, CUmipmappedArray mipmapped, DeviceAddress address);

// Null for a side that is plain memory.
CUDA_MEMCPY3D descriptionOf(const Copy& copy, const ArrayLevel* to, const ArrayLevel* from);

}  // namespace gpurr::inline driver
