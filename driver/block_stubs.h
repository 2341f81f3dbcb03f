// Sees where the blocks of any kernel run, without its source and without editing it. Its QMD is pointed at a stub,
// in which each block notes its SM and the time, and then jumps to the kernel.
#pragma once

#include "driver/qmd_subscription.h"
#include "driver/resources.h"

namespace gpurr::inline driver {

class BlockStubs {
 public:
  // A stub runs with the kernel's constants, so it has no arguments: the address of its slot is in its code.
  struct Slot {
    uint64_t jump = 0;  // from the stub to the kernel
    DeviceAddress notes{};
  };

  // What a block leaves.
  struct Note {
    static constexpr int kClockBits = 48;
    static constexpr uint64_t kClockMask = (uint64_t{1} << kClockBits) - 1;

    bool isWritten() const { return bits != 0; }
    SmId sm() const { return static_cast<SmId>((bits >> kClockBits) - 1); }
    // It may be a little before `gpuNanoseconds`, too.
    Nanoseconds since(uint64_t gpuNanoseconds) const {
      return Nanoseconds(static_cast<int64_t>((bits - gpuNanoseconds) << (64 - kClockBits)) >> (64 - kClockBits));
    }

    uint64_t bits = 0;
  };

  // No SM holds fewer threads for having this many.
  static constexpr uint32_t kRegisters = 32;

  // The process must be subscribed to QMDs. Throws if their layout is not one that this is known to work with.
  BlockStubs(const Driver& driver, size_t count);

  uint64_t programOf(size_t stub) const { return programs_[stub]; }

  struct Target {
    uint64_t program = 0;
    DeviceAddress notes{};  // one for each block, with x running fastest
  };

  // By stub. The GPU must be idle.
  void aim(std::span<const Target> targets) const;

 private:
  const Driver& driver_;
  Owned<CUstream> stream_;
  Owned<DeviceAddress> slots_;
  Owned<CUmodule> module_;
  std::vector<uint64_t> programs_;
};

}  // namespace gpurr::inline driver
