// Runs a program under the recorder and collects its traces.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpu/topology.h"
#include "recorder/channel/settings.h"

namespace gpurr {

struct VirtualGpu {
  Device device;
  std::string name;  // as loadDevice() takes it, from any folder
  std::string driverLibrary;
  std::string runtimeLibrary;
};

struct RecordingRequest {
  std::vector<std::string> command;
  std::string library;  // the path of the library to preload
  std::string output;   // the first trace; further ones get a number before the extension
  RecordingSettings settings;
  std::optional<VirtualGpu> virtualGpu;
  uint64_t maxBytes = UINT64_MAX;  // of each trace
  // Gets one printable line at a time, from one thread at a time.
  std::function<void(const std::string&)> tell;
};

struct Recorded {
  int status = 0;                   // the program's, as a shell would report it
  std::vector<std::string> traces;  // those that were finished
};

Recorded record(const RecordingRequest& request);

}  // namespace gpurr
