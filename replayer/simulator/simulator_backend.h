// The simulator as a backend. It runs no code, so it cannot run an interleaved job.
#pragma once

#include "replayer/backend.h"

namespace gpurr::sim {

class SimulatorBackend : public Backend {
 public:
  // Without a device, it simulates the GPU of a job's first trace.
  explicit SimulatorBackend(std::optional<Device> device = std::nullopt) : device_(std::move(device)) {}

  std::unique_ptr<LoadedJob> load(const Job& job) const override;

 private:
  std::optional<Device> device_;
};

}  // namespace gpurr::sim
