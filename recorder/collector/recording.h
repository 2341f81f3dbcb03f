// Runs a program under the recorder and collects its traces. The collector forwards signals and reaps children, so it
// runs as a process of its own, gpurr-collector.
#pragma once

#include <array>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "recorder/channel/settings.h"
#include "support/phrase.h"

namespace gpurr::inline recorder {

struct RecordingRequest {
  std::vector<std::string> command;
  std::string output = "trace.gpurr";  // the first trace; further ones get a number before the extension
  RecordingSettings settings;
  std::string virtualDevice;       // for a dry run: a built-in GPU, or the absolute path of a device file
  uint64_t maxBytes = UINT64_MAX;  // of each trace
  uint64_t minLaunches = 0;        // a trace with fewer is dropped
  // Of the host's memory, for GPU memory that is not yet in a trace. By default half of what is available.
  std::optional<uint64_t> stagingBytes;
  bool reservesStaging = false;
};

inline constexpr std::array kRelayedSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

// For a caller that stands in for the program, as `gpurr record` does: signals sent to the caller reach the program.
struct SignalRelay {
  int descriptor = -1;     // a signalfd for signals that the caller has blocked
  sigset_t programMask{};  // the caller's mask before it blocked them
};

struct Recorded {
  int status = 0;                       // the program's, as a shell would report it
  std::vector<std::string> traces;      // those that were finished
  std::vector<std::string> plainNames;  // by trace: the second name of a rank's, or else empty
  bool isComplete = false;  // there is a trace, and nothing is missing from any, and no process was turned away
  std::optional<int> collectorKilledBy;  // a signal. The program then runs on, and its status is unknown
};

// Gets one line for the user at a time. It may hold any bytes that the program chose.
using Tell = std::function<void(const Phrase&)>;

// Returns when the program, and every descendant of it that uses CUDA, has ended.
Recorded runCollector(const RecordingRequest& request, const std::optional<SignalRelay>& relay, const Tell& tell);

}  // namespace gpurr::inline recorder
