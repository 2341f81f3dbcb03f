// The HTML page that `report` writes. Its markup, style and scripts are in html/page/.
#pragma once

#include "api/report.h"
#include "support/sink.h"

namespace gpurr::reports {

void writePage(Sink& out, const api::Overview& overview);

}  // namespace gpurr::reports
