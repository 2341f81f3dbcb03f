// Where a run's time went.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline analysis {

struct KernelTime {
  std::string name;  // a kernel's symbol, or the kind of copy or fill in parentheses
  uint64_t count = 0;
  Nanoseconds time{};  // each launch's median over the repetitions, added up
};

// Of the work that the run timed, largest first.
std::vector<KernelTime> kernelTimes(const Trace& trace, const Run& run);

std::vector<KernelTime> largestFirst(const std::map<std::string, KernelTime>& byName);

}  // namespace gpurr::inline analysis
