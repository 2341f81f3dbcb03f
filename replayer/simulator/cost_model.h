// How long work takes, scaled from the one time that was measured for it. docs/simulator.md gives the reasons.
#pragma once

#include "replayer/plan.h"
#include "replayer/simulator/sm_pool.h"

namespace gpurr {

// In nanoseconds, with fractions, so that thousands of short waves add up to what was measured.
using SimTime = double;

struct Cost {
  SimTime latency = 0;  // before the first block starts, or the whole time of work that needs no SM
  uint64_t blocks = 0;
  SmPool::Demand demand;
  bool cooperative = false;
  SimTime loneBlock = 0;  // of a block that has the GPU to itself

  SimTime timeOf(const Wave& wave) const;
};

class CostModel {
 public:
  // Throws if the trace has no measured times.
  explicit CostModel(const Plan& plan);

  Cost costOf(const Step& step);
  // Where the times came from, and which were missing.
  std::vector<std::string> notes() const;

 private:
  double wavesOnIdleGpu(const SmPool::Demand& demand, uint64_t blocks) const;

  const Plan& plan_;
  const Run& measured_;
  SmPool idle_;
  std::map<OperationId, Nanoseconds> sharesOfGraphs_;
  uint64_t untimedLaunches_ = 0;
};

}  // namespace gpurr
