// The reports of a `sweep` of two members.
#pragma once

#include "api/sweep.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeSplits(Sink& out, const api::FoundSplit& found);
void writeSplitsAsJson(Sink& out, const api::FoundSplit& found);

}  // namespace gpurr::reports
