// The part of a trace that a sweep times: all of it, or each occurrence of something in it.
#pragma once

#include "analysis/summary/kernel_times.h"
#include "traces/model/launch_span.h"

namespace gpurr::inline analysis {

struct Scope {
  std::string name;
  std::vector<std::vector<OperationId>> occurrences;  // each ascending, and with a launch
  LaunchSpan launches;                                // the shortest span that holds them all

  // From first start to last end, for every occurrence in every repetition.
  std::vector<Nanoseconds> timesIn(const Run& run) const;
  // The mean over the occurrences, largest first.
  std::vector<KernelTime> kernelTimesIn(const Trace& trace, const Run& run) const;
};

// These throw if the trace has no such thing.
Scope scopeOfTrace(const Trace& trace);
Scope scopeOfLaunches(const Trace& trace, LaunchSpan span);
Scope scopeOfRange(const Trace& trace, const std::string& glob);
Scope scopeOfGraph(const Trace& trace, uint64_t graph);

}  // namespace gpurr::inline analysis
