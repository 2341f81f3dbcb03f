// What `sweep` prints.
#pragma once

#include "analysis/sweep/split.h"

namespace gpurr::cli {

void printSweep(const Trace& trace, const Scope& scope, const Sweep& sweep);
void printSweepAsJson(const Trace& trace, const Scope& scope, const Sweep& sweep);

void printSplits(const Trace& first, const Trace& second, const SplitSearch& search);
void printSplitsAsJson(const Trace& first, const Trace& second, const SplitSearch& search);

}  // namespace gpurr::cli
