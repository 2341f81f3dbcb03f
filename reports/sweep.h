// The reports of `sweep`.
#pragma once

#include "analysis/sweep/split.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeSweep(Sink& out, const Trace& trace, const Scope& scope, const Sweep& sweep);
void writeSweepAsJson(Sink& out, const Trace& trace, const Scope& scope, const Sweep& sweep);

void writeSplits(Sink& out, const Trace& first, const Trace& second, const SplitSearch& search);
void writeSplitsAsJson(Sink& out, const Trace& first, const Trace& second, const SplitSearch& search);

}  // namespace gpurr::reports
