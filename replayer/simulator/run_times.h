// Turns what one run measured into the time that each piece of work would have taken alone.
#pragma once

#include "replayer/simulator/grid.h"

namespace gpurr::sim {

// From a kernel's last instruction to the next one's first, on an H100.
constexpr SimTime kGapInStream = 1950;
constexpr SimTime kGapInGraph = 770;
inline SimTime gapBefore(const Operation& operation) { return operation.isGraphNode ? kGapInGraph : kGapInStream; }

struct RunTimes {
  std::vector<SimTime> byOperation;  // with the gap before it; zero where nothing was measured
  bool hasGuessedGraphNodes = false;
  SimTime doubt = 0;  // how far their sum may be from a replay's
};

// `shared` is the partition that all the work had, or null if it had several.
RunTimes timesAloneIn(const Run& run, const Trace& trace, const Partition* shared);

}  // namespace gpurr::sim
