// The reports of `diverge`.
#pragma once

#include "api/diverge.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeText(Sink& out, const Divergence& divergence);
void writeJson(Sink& out, const Divergence& divergence);

}  // namespace gpurr::reports
