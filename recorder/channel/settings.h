// How `gpurr record` and the library that it preloads find each other, and what the library is asked to do.
#pragma once

#include <array>
#include <cstdint>

#include "support/recorded_environment.h"

namespace gpurr::inline recorder {

// When the window is open.
struct WindowRule {
  enum class Kind : uint8_t { all, profiler, launches, time, nvtx, signal, python } kind = Kind::all;
  uint64_t from = 0;    // the first launch, the delay in nanoseconds, or the range's occurrence from 1
  uint64_t length = 0;  // in launches or nanoseconds
  std::array<char, 256> spelling{"all"};
  std::array<char, 256> rangeName{};
};

// Lives in shared memory.
struct RecordingSettings {
  WindowRule window;
  bool withData = true;
  bool withQmds = true;
  bool isDryRun = false;
  uint64_t addressOffset = 0;
};

// Holds the name or the file of the GPU that a dry run pretends to have.
constexpr const char* kVirtualDeviceVariable = "GPURR_VIRTUAL_DEVICE";
// The name under which the real driver is offered to the library, which has taken the driver's own.
constexpr const char* kRealDriver = "libgpurr-real-driver.so";

}  // namespace gpurr::inline recorder
