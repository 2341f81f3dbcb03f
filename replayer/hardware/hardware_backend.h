// Replays on this machine's first GPU. Only gpurr-worker loads the driver, so a fault, a crash or a kernel that never
// ends leaves the caller unharmed, and the caller may use CUDA itself.
#pragma once

#include "gpu/discovery.h"
#include "replayer/hardware/hardware.h"
#include "replayer/stepping/stepped_job.h"

namespace gpurr::inline replayer {

class HardwareBackend : public Backend {
 public:
  explicit HardwareBackend(HardwareOptions options = {}) : options_(options) {}

  // Throws if no GPU could replay the job. The worker starts when it is first needed.
  std::unique_ptr<LoadedJob> load(const Job& job) const override { return loadForStepping(job); }
  std::unique_ptr<SteppedJob> loadForStepping(const Job& job) const;

 private:
  HardwareOptions options_;
};

// What the first GPU is, and what works on it.
Discovery discoverHardware();

}  // namespace gpurr::inline replayer
