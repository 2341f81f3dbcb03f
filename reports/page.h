// The HTML pages of `report` and `sweep`. Their markup, style and scripts are in html/page/.
#pragma once

#include "api/report.h"
#include "api/sweep.h"
#include "support/sink.h"

namespace gpurr::reports {

void writePage(Sink& out, const api::Overview& overview);
void writePage(Sink& out, const api::Swept& swept);
void writePage(Sink& out, const api::FoundSplit& found);

}  // namespace gpurr::reports
