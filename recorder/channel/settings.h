// How `gpurr record` and the library that it preloads find each other, and what the library is asked to do.
#pragma once

#include <cstdint>

namespace gpurr {

struct RecordingSettings {
  enum class Window : uint8_t { all, profiler } window = Window::all;
  bool withData = true;
  bool withQmds = true;
};

// Holds the path of the collector's socket.
constexpr const char* kCollectorVariable = "GPURR_COLLECTOR";

// The name under which the real driver is offered to the library, which has taken the driver's own.
constexpr const char* kRealDriver = "libgpurr-real-driver.so";

}  // namespace gpurr
