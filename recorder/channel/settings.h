// How `gpurr record` and the library that it preloads find each other, and what the library is asked to do.
#pragma once

#include <array>
#include <cstdint>

#include "support/basics.h"
#include "support/recorded_environment.h"

namespace gpurr::inline recorder {

// When the window is open.
struct WindowRule {
  enum class Kind : uint8_t { all, profiler, launches, time, nvtx, signal, python, last } kind = Kind::all;
  uint64_t from = 0;    // the first launch, the delay in nanoseconds, or the range's occurrence from 1
  uint64_t length = 0;  // in launches or nanoseconds
  std::array<char, 256> spelling{"all"};
  std::array<char, 256> rangeName{};

  bool takesTriggers() const { return kind == Kind::signal || kind == Kind::last; }
  // Such a window has no particular first launch, so it can wait until memory has been copied in the background.
  bool followsTheClock() const { return kind == Kind::time || takesTriggers(); }
};

// Lives in shared memory.
struct RecordingSettings {
  WindowRule window;
  bool withData = true;
  bool withQmds = true;
  bool isDryRun = false;
  uint64_t addressOffset = 0;
  Nanoseconds maxPause{};  // zero for the window's default
  uint32_t virtualGpus = 1;
  std::array<char, 4096> standIns{};  // rules, each followed by a line feed
  uint64_t standInBytes = 4 * kGiB;   // of the GPU's memory, for what they exchange until it is saved

  // How long the recorder may hold the program up at a time. A flight recorder does so again and again.
  Nanoseconds longestPause() const {
    if (maxPause > Nanoseconds(0)) return maxPause;
    return window.kind == WindowRule::Kind::last ? std::chrono::seconds(1) : Nanoseconds::max();
  }
  bool pausesMatter() const { return window.followsTheClock() || longestPause() < Nanoseconds::max(); }
};

// Holds the name or the file of the GPU that a dry run pretends to have.
constexpr const char* kVirtualDeviceVariable = "GPURR_VIRTUAL_DEVICE";
constexpr const char* kVirtualGpusVariable = "GPURR_VIRTUAL_GPUS";
// The name under which the real driver is offered to the library, which has taken the driver's own.
constexpr const char* kRealDriver = "libgpurr-real-driver.so";

}  // namespace gpurr::inline recorder
