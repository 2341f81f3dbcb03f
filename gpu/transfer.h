// The geometry of copies and fills.
#pragma once

#include "gpu/ids.h"

namespace gpurr::inline gpu {

enum class Space : uint8_t { device, pinned, pageable };

struct Extent {
  uint64_t rowBytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;

  uint64_t bytes() const { return rowBytes * rows * slices; }
  bool isLinear() const { return rows == 1 && slices == 1; }
  bool operator==(const Extent&) const = default;
};

struct Region {
  Space space = Space::device;
  DeviceAddress address{};
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;

  static Region packed(Space space, DeviceAddress address, const Extent& extent) {
    return {space, address, extent.rowBytes, extent.rowBytes * extent.rows};
  }
  bool onHost() const { return space != Space::device; }
  DeviceAddress row(uint64_t row, uint64_t slice) const { return address + row * rowPitch + slice * slicePitch; }
  // From the first byte that is touched to the last.
  AddressRange span(const Extent& extent) const {
    return {address, row(extent.rows - 1, extent.slices - 1) - address + extent.rowBytes};
  }
  bool operator==(const Region&) const = default;
};

// Calls `visit(row, slice)` in the order in which rows are packed.
template <class Visit>
void forEachRow(const Extent& extent, const Visit& visit) {
  for (uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (uint64_t row = 0; row < extent.rows; ++row) visit(row, slice);
  }
}

struct Copy {
  Region to;
  Region from;
  Extent extent;

  bool isUpload() const { return from.onHost() && !to.onHost(); }
  bool isDownload() const { return to.onHost() && !from.onHost(); }
  bool involvesHost() const { return to.onHost() || from.onHost(); }
  bool operator==(const Copy&) const = default;
};

struct Fill {
  Region to;
  Extent extent;
  uint32_t value = 0;
  uint8_t elementBytes = 1;

  bool operator==(const Fill&) const = default;
};

}  // namespace gpurr::inline gpu
