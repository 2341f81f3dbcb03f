// Cuts a trace down to some of its launches. With data, the work before them stays as untimed set-up, since they need
// what it left in memory. The hashes at the window's end go with any work that is cut from the end.
#pragma once

#include "traces/model/launch_span.h"

namespace gpurr::inline traces {

Trace trimmed(const Trace& trace, LaunchSpan span, Data data);

// Only the work within the range stays timed. Nothing is cut, so launches keep their indices, and results can still
// be checked.
Trace narrowedTo(const Range& range, const Trace& trace);

struct Trimmed {
  Gaps gaps;                 // of the source, which the new trace has too
  bool lacksChecks = false;  // it has code and memory, but nothing to verify a replay against
};

// From file to file, in memory that does not grow with the launches.
Trimmed trimFile(File from, LaunchSpan span, Data data, File to);

// For a run whose trace keeps only these launches. Rules for the others are dropped.
void renumberLaunchRules(RunInfo& run, LaunchSpan kept);

}  // namespace gpurr::inline traces
