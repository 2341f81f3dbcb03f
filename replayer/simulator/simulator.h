// A deterministic discrete-event model of the GPU's block scheduler.
#pragma once

#include "replayer/plan/side_by_side.h"
#include "replayer/simulator/measurements.h"

namespace gpurr::sim {

// With placement, the run says where and when every block started.
enum class Placement : uint8_t { omit, keep };

Run simulate(const Plan& plan, Placement placement = Placement::omit);
std::vector<MemberRuns> simulateSideBySide(std::span<const Plan> plans, Placement placement = Placement::omit);

// For many plans of the same traces, whose measurements are then read only once.
Run simulate(const Plan& plan, const Measurements& measurements, Placement placement);
std::vector<MemberRuns> simulateSideBySide(std::span<const Plan> plans, std::span<const Measurements> measurements,
                                           Placement placement);

}  // namespace gpurr::sim
