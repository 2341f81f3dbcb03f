// Shows the run that a replay made.
#pragma once

#include "traces/trace.h"

namespace gpurr::cli {

void printRun(const Trace& trace, const Run& run);
void printRunAsJson(const Trace& trace, const Run& run);

}  // namespace gpurr::cli
