// Runs a program under the recorder and collects its traces.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "recorder/channel/settings.h"

namespace gpurr {

struct RecordingRequest {
  std::vector<std::string> command;
  std::string library;  // the path of the library to preload
  std::string output;   // the first trace; further ones get a number before the extension
  RecordingSettings settings;
  uint64_t maxBytes = UINT64_MAX;  // of each trace
  // Gets one printable line at a time, from one thread at a time.
  std::function<void(const std::string&)> tell;
};

// Returns the program's exit status, as a shell would report it.
int record(const RecordingRequest& request);

}  // namespace gpurr
