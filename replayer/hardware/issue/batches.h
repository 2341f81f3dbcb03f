// Cuts a plan into stretches that the host can queue completely while the GPU is held.
#pragma once

#include "replayer/plan/plan.h"

namespace gpurr::inline replayer {

// Well below the depth of the driver's launch queue, on which a held stream would deadlock.
constexpr size_t kMostStepsPerBatch = 256;

struct Batch {
  // Allocations, frees and checks to deal with first, while the GPU is idle.
  std::vector<OperationId> before;
  StepId first{};
  std::span<const Step> steps;
  // By step: where the host's side of a copy lies in the staging buffer.
  std::vector<uint64_t> stagingOffsets;
  uint64_t stagingBytes = 0;
  bool isTimed = true;
  uint32_t texturesInForce = 0;  // as Textures::bind() takes it
};

std::vector<Batch> splitIntoBatches(const Plan& plan);

}  // namespace gpurr::inline replayer
