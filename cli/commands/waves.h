// What `replay` says of a dry run that has no times: how many waves of blocks its launches take.
#pragma once

#include "replayer/plan/plan.h"
#include "reports/replay.h"

namespace gpurr::cli {

struct ReplayOutput {
  std::string trace;  // to write, if any
  bool isJson = false;
  bool listsAll = false;
};

void printWaves(Trace trace, const Device& device, std::span<const PlanRequest> requests, bool withPlacement,
                const ReplayOutput& output);

}  // namespace gpurr::cli
