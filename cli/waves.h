// What `replay` says of a dry run that has no times: how many waves of blocks its launches take.
#pragma once

#include "cli/replay_report.h"
#include "replayer/plan/plan.h"

namespace gpurr::cli {

bool isDryRunWithoutTimes(const Trace& trace);

void printWaves(Trace trace, const Device& device, std::span<const PlanRequest> requests, bool withPlacement,
                const ReplayOutput& output);

}  // namespace gpurr::cli
