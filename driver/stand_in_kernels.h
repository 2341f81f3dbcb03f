// The kernels that save what a launch exchanges with other GPUs, and that take its place in a replay.
#pragma once

#include "driver/resources.h"

namespace gpurr::inline driver {

// PTX for both.
extern const char* const kStandInSource;

// The two sides of a move must lie alike within this many bytes.
constexpr uint64_t kMoveAlignment = 16;

// The first address from `free` on that a move can pair with `other`.
inline DeviceAddress alignedLike(DeviceAddress other, DeviceAddress free) {
  return DeviceAddress{roundUp(number(free), kMoveAlignment) + number(other) % kMoveAlignment};
}

// Takes `to`, `from`, the bytes to copy, and where to write a KeptTimes.
constexpr const char* kKeepKernel = "gpurr_keep";
struct KeptTimes {
  uint64_t began = 0;  // on the GPU's clock
  uint64_t ended = 0;
};

// Takes the address of a StandInScript, which its moves follow. It runs in any shape, and waits for nothing.
constexpr const char* kStandInKernel = "gpurr_stand_in";
struct StandInScript {
  struct Move {
    DeviceAddress to{};
    DeviceAddress from{};
    uint64_t bytes = 0;
    // Whichever side is the program's. A byte there always falls to the same thread, so moves happen in their order.
    DeviceAddress programs{};
  };
  Nanoseconds hold{};  // from each block's start
  uint64_t moves = 0;
};

}  // namespace gpurr::inline driver
