// Cuts a trace down to some of its launches.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline traces {

struct LaunchSpan {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

// With the copies and fills between those launches, and at either end of the trace if the span reaches it. A span that
// starts at the first kernel of a graph includes the launch of that graph.
struct OperationSpan {
  uint64_t first = 0;
  uint64_t end = 0;

  bool contains(OperationId id) const { return number(id) >= first && number(id) < end; }
};

// From "100-199", "100-" or "100".
LaunchSpan parseLaunchSpan(std::string_view text);
// Throws if the trace lacks those launches.
OperationSpan operationsOf(LaunchSpan span, const Trace& trace);

// For a run whose trace keeps only these launches. Rules for the others are dropped.
void renumberLaunchRules(RunInfo& run, LaunchSpan kept);

// With data, the work before the span stays as untimed set-up, since the span needs what it left in memory.
// The hashes at the window's end go with any work that is cut from the end.
Trace trimmed(Trace trace, LaunchSpan span, Data data);

}  // namespace gpurr::inline traces
