// A deterministic discrete-event model of the GPU's block scheduler.
#pragma once

#include "replayer/plan/side_by_side.h"

namespace gpurr::sim {

// With placement, the run says where and when every block started.
enum class Placement : uint8_t { omit, keep };

Run simulate(const Plan& plan, Placement placement = Placement::omit);
std::vector<MemberRuns> simulateSideBySide(std::span<const Plan> plans, Placement placement = Placement::omit);

}  // namespace gpurr::sim
