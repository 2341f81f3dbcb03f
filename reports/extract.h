// The reports of `extract`.
#pragma once

#include "api/extract.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeText(Sink& out, const api::Extracted& extracted);
void writeJson(Sink& out, const api::Extracted& extracted);

}  // namespace gpurr::reports
