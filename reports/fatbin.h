// The report of `fatbin`.
#pragma once

#include "api/fatbin.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeText(Sink& out, const api::CodeListing& report);
void writeJson(Sink& out, const api::CodeListing& report);

}  // namespace gpurr::reports
