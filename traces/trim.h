// Cuts a trace down to some of its launches.
#pragma once

#include "traces/trace.h"

namespace gpurr {

struct LaunchSpan {
  uint64_t first = 0;
  uint64_t last = UINT64_MAX;
};

// With data, the work before the span stays as untimed set-up, since the span needs what it left in memory.
// The hashes at the window's end go with any work that is cut from the end.
Trace trimmed(Trace trace, LaunchSpan span, Data data);

}  // namespace gpurr
