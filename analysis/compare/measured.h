// A trace with one of its runs.
#pragma once

#include "support/error.h"
#include "traces/model/trace.h"

namespace gpurr::inline analysis {

struct Measured {
  const Trace& trace;
  const Run& run;

  const Device& device() const { return trace.deviceOf(run); }
  // The size of the run's main partition, which applies to work that no narrower rule selects.
  uint32_t smCount() const;
  // A run that a simulator computed repeats exactly.
  bool isExact() const { return run.info.traits().repeatsExactly; }
  // Whether the total includes the gaps that the host left between launches.
  bool includesHost() const {
    return run.info.origin == RunOrigin::recording || run.info.origin == RunOrigin::profiler;
  }
  // Borrowed times are laid end to end, so their total ignores overlap.
  bool hasTrueTotal() const { return !includesHost() && run.info.origin != RunOrigin::borrowed; }
  // Its position among the trace's runs, if it is one of them.
  std::optional<size_t> index() const;
  // Throws if the run has no times.
  void requireTimes() const;
};

// The error for a run of this trace that has no times.
Error lacksTimes(const Trace& trace);

// The last run unless another is named; an empty one if the trace has none. Throws if the named one is not there.
Measured runOf(const Trace& trace, std::optional<size_t> index = std::nullopt);

}  // namespace gpurr::inline analysis
