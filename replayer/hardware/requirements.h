// What traces must meet before a GPU is touched.
#pragma once

#include "replayer/plan/side_by_side.h"

namespace gpurr::inline replayer {

// Why no GPU could replay this trace; nothing if one could.
std::optional<std::string> whyNotReplayable(const Trace& trace);
void requireReplayable(const Trace& trace);

}  // namespace gpurr::inline replayer
