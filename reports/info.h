// The report of `info`.
#pragma once

#include "analysis/summary/summary.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeText(Sink& out, const Summary& summary, size_t mostKernels);
void writeJson(Sink& out, const Summary& summary);

}  // namespace gpurr::reports
