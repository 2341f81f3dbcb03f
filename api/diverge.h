// Finds the first launch at which two recordings compute differently, or the kernels of one that do not repeat.
#pragma once

#include "analysis/diverge/divergence.h"
#include "api/context.h"
#include "replayer/hardware/hardware.h"

namespace gpurr::api {

constexpr uint32_t kUsualRunsOfEachLaunch = 4;

struct DivergeRequest {
  std::vector<std::string> traces;  // one or two
  // For two traces, one for both or one for each. For one trace, any number; a single one is set against the
  // partitions of the recording.
  std::vector<PartitionSpec> partitions;
  std::vector<Tolerance> tolerances;  // for two traces
  HardwareOptions hardware;           // its repetitions are for one trace, and are of each launch in each partition
};

// Always on hardware. Two traces are on the GPU at the same time.
Divergence diverge(const DivergeRequest& request, const Context& context = {});

}  // namespace gpurr::api
