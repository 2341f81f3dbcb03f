// The times of some work in a run.
#pragma once

#include "analysis/summary/statistics.h"

namespace gpurr::inline analysis {

struct Tally {
  Tally() = default;
  Tally(const std::vector<OperationId>& work, const Run& run);

  // Zero for a run without times.
  Nanoseconds median() const { return sums.empty() ? Nanoseconds() : medianOf(sums); }

  uint64_t count = 0;
  std::vector<Nanoseconds> sums;  // by repetition
  Tail tail;                      // of the single durations
};

// From the launches of one kernel in two runs, the standard deviation of one run's sum. None for too few launches.
std::optional<double> scatterOf(const std::vector<std::pair<OperationId, OperationId>>& pairs, const Repetition& before,
                                const Repetition& after);

// The groups must be disjoint. One pass over a long run is several times as fast as one pass for each group.
std::vector<Tally> tallyEach(const std::vector<std::vector<OperationId>>& groups, const Run& run);

}  // namespace gpurr::inline analysis
