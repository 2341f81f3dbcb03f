// The report of `device`. Its JSON is also the format of a device file.
#pragma once

#include "gpu/discovery.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeText(Sink& out, const Discovery& found);
void writeJson(Sink& out, const Discovery& found);

}  // namespace gpurr::reports
