// Why a kernel's time may have changed: what differs in its launches, and in where they ran.
#pragma once

#include "analysis/compare/alignment.h"
#include "analysis/compare/launch_kinds.h"
#include "analysis/compare/schedule.h"

namespace gpurr::inline analysis {

// What is worked out once for each side of a comparison.
struct Structure {
  explicit Structure(const Measured& measuredRun);

  // The worst of these launches; empty for copies and fills.
  Footprint footprintOf(const std::vector<OperationId>& work) const;

  Measured measured;
  LaunchKinds kinds;
  std::vector<Nanoseconds> overlap;  // by operation: how much of its time other work ran too. Empty without times
  Activity activity;
  std::vector<OperationId> afterHostWaits;
};

std::vector<Reason> reasonsFor(const Alignment::Group& group, const Structure& before, const Structure& after);

}  // namespace gpurr::inline analysis
