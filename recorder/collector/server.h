// The collector's main loop. It takes over this process's signals and children.
#pragma once

#include "recorder/collector/caller_link.h"

namespace gpurr::inline recorder {

// Runs the program, and serves it and its descendants until none of them is connected.
Recorded serveRecording(const Order& order, const File& caller);

}  // namespace gpurr::inline recorder
