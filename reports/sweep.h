// The reports of a `sweep` of one member.
#pragma once

#include "analysis/sweep/sweep.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeSweep(Sink& out, const Trace& trace, const Scope& scope, const Sweep& sweep);
void writeSweepAsJson(Sink& out, const Trace& trace, const Scope& scope, const Sweep& sweep);

}  // namespace gpurr::reports
