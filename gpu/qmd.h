// The launch descriptor that the driver hands to the GPU. Bit positions are from NVIDIA's open-gpu-doc.
#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "gpu/ids.h"
#include "gpu/launch_shape.h"

namespace gpurr {

// Indexed by MaskBit. A set bit disables a TPC.
using TpcMask = std::bitset<256>;

// No layout is smaller, so this much can be read before the layout is known.
constexpr size_t kSmallestQmdBytes = 256;
constexpr size_t kLargestQmdBytes = 384;

// What the GPU writes when a stamped kernel completes.
struct alignas(16) Stamp {
  uint64_t payload = 0;
  uint64_t gpuNanoseconds = 0;  // the clock of %globaltimer
};

struct QmdFields {
  LaunchShape shape;
  uint64_t programAddress = 0;
  std::optional<TpcMask> mask;
  std::optional<DeviceAddress> stampAddress;
};

class QmdLayout {
 public:
  struct Bits {
    uint16_t high = 0;
    uint16_t low = 0;
  };
  struct Bits3 {
    Bits x, y, z;
  };
  struct Positions {
    std::string_view name;
    size_t bytes;
    uint32_t major, minor;
    uint32_t reservedSharedBytes;
    Bits versionMajor, versionMinor, type;
    Bits3 grid, block, cluster, cooperativeGrid;
    Bits registers, sharedBytes, programAddress;
    Bits maskValid, mask;
    Bits releaseEnable, releaseControl, releaseAddress, releasePayload;  // of a release that the driver leaves free
  };

  constexpr explicit QmdLayout(const Positions& positions) : at_(positions) {}

  // The layout that a QMD declares, or null if it is none that we know. Such a QMD must not be written to.
  static const QmdLayout* of(ByteView qmd);
  // The same for a QMD in the driver's memory, whose size only its layout tells.
  static const QmdLayout* ofLive(const std::byte* qmd);
  static const QmdLayout& hopper();

  std::string_view name() const { return at_.name; }
  size_t bytes() const { return at_.bytes; }
  size_t maskBits() const { return at_.mask.high - at_.mask.low + 1; }

  QmdFields decode(ByteView qmd) const;
  Bytes encode(const LaunchShape& shape, uint64_t programAddress) const;

  // Adds to the mask that is there: the driver sets one itself for large clusters and green contexts.
  void disableTpcs(MutableBytes qmd, const TpcMask& mask) const;
  // Has the GPU write a Stamp on completion. False if the driver uses that release itself.
  bool canStamp(ByteView qmd) const;
  bool requestStamp(MutableBytes qmd, DeviceAddress stamp) const;

 private:
  bool describes(const std::byte* qmd) const;
  std::optional<TpcMask> maskOf(ByteView qmd) const;

  Positions at_;
};

}  // namespace gpurr
