// How a workload's pieces wait for each other and for the host.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline analysis {

// For each time that the host waits until a stream or the GPU has run out of work: the work that it issues next.
// A wait at the end does not count, nor does one beside a call that frees memory, since that call waits anyway.
std::vector<OperationId> workAfterHostWaits(const Trace& trace);

// The most launches, copies and fills that must run one after the other. Throws as Ordering does.
uint64_t longestChainOf(const Trace& trace);

// Of one repetition.
struct Activity {
  Nanoseconds busy{};        // something ran
  Nanoseconds overlapped{};  // what the durations add up to beyond that
  Nanoseconds idle{};

  double overlappedShare() const;
};

// Zeros for a run without times.
Activity activityOf(const Run& run);

}  // namespace gpurr::inline analysis
