// Chooses where a replay runs.
#pragma once

#include "api/context.h"
#include "replayer/backend.h"
#include "replayer/hardware/hardware.h"

namespace gpurr::api {

// By default a job runs on hardware where it can. Otherwise it is simulated, with a note that says why.
struct BackendChoice {
  enum class Kind : uint8_t { automatic, hardware, simulator };

  Kind kind = Kind::automatic;
  std::optional<Device> device;  // another GPU to simulate
  std::string deviceFile;        // where that came from, if from a file; no output may overwrite it
  HardwareOptions hardware;
  const Backend* own = nullptr;  // the caller's own backend, in place of all the above
};

// `context` must outlive the result.
std::unique_ptr<LoadedJob> load(const Job& job, const BackendChoice& choice, const Context& context);

}  // namespace gpurr::api
