// Starts the driver and NVML, which takes a good part of a second, while the worker still waits for its traces and
// reads them. Both count their users, so the replay's own calls then return at once. Those calls also report what
// fails.
#pragma once

#include <future>

#include "driver/monitor.h"

namespace gpurr::inline replayer::worker {

class HeadStart : Immovable {
  struct Gpu {
    Driver driver;
    Owned<CUcontext> context = retainPrimary(driver, firstDevice(driver));
  };

  std::future<std::unique_ptr<Gpu>> gpu_ = std::async(std::launch::async, [] { return std::make_unique<Gpu>(); });
  std::future<std::unique_ptr<Monitor>> monitor_ =
      std::async(std::launch::async, [] { return std::make_unique<Monitor>(DeviceUuid()); });
};

}  // namespace gpurr::inline replayer::worker
