// Gives each step of a plan its cost.
#pragma once

#include "replayer/simulator/expected_error.h"
#include "replayer/simulator/measurements.h"

namespace gpurr::sim {

struct Costs {
  std::vector<Cost> byStep;
  RunInfo run;                        // the plan's, with notes on the times
  std::optional<ErrorBudget> budget;  // none on another kind of GPU

  // What only the times of a profile show. See ProfiledSchedule.
  std::vector<std::pair<StepId, StepId>> unnamedWaits;  // a step, and one that waits for it
  std::vector<SimTime> lateBy;                          // by step, or empty
  SimTime hostLead = 0;                                 // from the issue of the first timed step until the GPU begins
};

// Throws if the trace has no times to start from.
Costs costsOf(const Plan& plan, const Measurements& measurements);
inline Costs costsOf(const Plan& plan) { return costsOf(plan, Measurements(plan)); }

}  // namespace gpurr::sim
