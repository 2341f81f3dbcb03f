// The QMD (queue meta data): the launch descriptor that the driver hands to the GPU.
#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "gpu/ids.h"
#include "gpu/launch_shape.h"

namespace gpurr::inline gpu {

// Indexed by MaskBit. A set bit disables a TPC.
using TpcMask = std::bitset<256>;

// No layout is smaller, so this much can be read before the layout is known.
constexpr size_t kSmallestQmdBytes = 256;
constexpr size_t kLargestQmdBytes = 384;

// The timestamp that the GPU writes when a kernel completes, if its QMD asks for one.
struct alignas(16) Timestamp {
  uint64_t payload = 0;
  uint64_t gpuNanoseconds = 0;  // the clock of %globaltimer
};

struct QmdFields {
  LaunchShape shape;
  uint64_t programAddress = 0;
  std::optional<TpcMask> mask;
  std::optional<DeviceAddress> timestampAddress;
  std::optional<uint32_t> sharedConfiguration;  // the bytes of shared memory that it asks its SMs to have

  // Any other launch runs under any mask that leaves a TPC.
  bool mayNotFit() const { return mask || shape.clusterSize() > 1 || shape.cooperative; }
};

class QmdLayout {
 public:
  // A field that a layout lacks is left empty, and reads as zero.
  struct Bits {
    uint16_t high = 0;
    uint16_t low = 0;
    uint16_t shift = 0;  // of the value, whose lowest bits are not stored

    constexpr bool exists() const { return high != 0; }
  };
  struct Bits3 {
    Bits x, y, z;
  };
  struct Release {
    Bits enable, control, address, payload;
  };
  struct Positions {
    std::string_view name;
    size_t bytes = 0;
    uint8_t firstVersion = 0, lastVersion = 0;  // major and minor are a digit each
    uint32_t reservedSharedBytes = 0;
    bool canRedirect = false;
    Bits version, type;
    Bits3 grid, block, cluster, cooperativeGrid;
    Bits registers, sharedBytes, sharedConfiguration, programAddress;
    Bits maskValid, mask;
    Release release;  // a semaphore release that the driver does not use
  };

  constexpr explicit QmdLayout(const Positions& positions) : at_(positions) {}

  // The layout that a QMD declares, or null if it is none that we know. Such a QMD must not be written to.
  static const QmdLayout* of(ByteView qmd);
  // The same for a QMD in the driver's memory, whose size only its layout tells.
  static const QmdLayout* ofLive(const std::byte* qmd);
  static const QmdLayout& hopper();

  bool describes(const std::byte* qmd) const;
  std::string_view name() const { return at_.name; }
  size_t bytes() const { return at_.bytes; }
  size_t maskBits() const { return at_.mask.high - at_.mask.low + 1; }

  QmdFields decode(ByteView qmd) const;
  Bytes encode(const LaunchShape& shape, uint64_t programAddress) const;

  // Adds to the mask that is there: the driver sets one itself for large clusters and green contexts.
  void disableTpcs(MutableBytes qmd, const TpcMask& mask) const;
  // Makes the GPU write a Timestamp on completion. Returns false if no semaphore release is free.
  bool canTimestamp(ByteView qmd) const;
  bool requestTimestamp(MutableBytes qmd, DeviceAddress timestamp) const;
  // Makes the blocks start at other code.
  bool canRedirect() const { return at_.canRedirect; }
  void redirect(MutableBytes qmd, uint64_t programAddress) const;
  void raiseRegisters(MutableBytes qmd, uint32_t least) const;

 private:
  std::optional<TpcMask> maskOf(ByteView qmd) const;

  Positions at_;
};

}  // namespace gpurr::inline gpu
