// NVTX ranges as names for work.
#pragma once

#include "analysis/summary/kernel_times.h"

namespace gpurr::inline analysis {

// What was issued within it and can have a time: launches, copies, fills and whole graphs.
std::vector<OperationId> workIn(const Range& range, const Trace& trace);

// The same for several ranges, which may overlap. Each piece of work is listed once.
std::vector<OperationId> workIn(std::vector<const Range*> ranges, const Trace& trace);

// From the first start to the last end; none if nothing of it was timed.
std::optional<Interval> spanOf(const std::vector<OperationId>& work, const Repetition& times);

// By operation; null where it is in no range. These are the program's own ranges.
std::vector<const Range*> innermostRanges(const Trace& trace);
// The same for the ranges that name the source of the work.
std::vector<const Range*> sourceRanges(const Trace& trace);

// For each name: how often it occurs, and the time of all the work within it. Largest first.
std::vector<KernelTime> rangeTimes(const Trace& trace, const Run& run);

}  // namespace gpurr::inline analysis
