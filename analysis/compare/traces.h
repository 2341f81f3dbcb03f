// Compares whole traces: chooses their runs, and what can be judged in them.
#pragma once

#include "analysis/compare/comparison.h"

namespace gpurr::inline analysis {

// Positions among a trace's runs. The default is the last run, and for the base within one trace the run before it.
struct RunChoice {
  std::optional<size_t> before;
  std::optional<size_t> after;
};

bool isDryRunWithoutTimes(const Trace& trace);

// If either is a dry run without times, only the structure is judged.
Comparison compareTraces(const Trace& before, const Trace& after, RunChoice runs, Criteria criteria);
Comparison compareRunsOf(const Trace& trace, RunChoice runs, const Criteria& criteria);

// For the recorded kernels and those of a new build, replayed in turn. Wrong results fail it, however fast they came.
Comparison compareSubstituted(const Measured& recorded, const Measured& renewed, Criteria criteria);
// The inconclusive verdict for a build in which no kernel matches one of the trace.
Comparison nothingSubstituted(const std::string& trace, const std::string& build);

}  // namespace gpurr::inline analysis
