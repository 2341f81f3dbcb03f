// What `replay` says of a dry run that has no times: how many waves of blocks its launches take.
#pragma once

#include "replayer/plan.h"

namespace gpurr::cli {

bool isDryRunWithoutTimes(const Trace& trace);

void printWaves(Trace trace, const Device& device, std::span<const PlanRequest> requests, bool withPlacement,
                bool asJson);

}  // namespace gpurr::cli
