// A trace for those who only look at it.
#pragma once

#include "traces/trace.h"

namespace gpurr {

// Without the launches' arguments, which are much of a long trace's size in memory. It must not be replayed or saved.
Trace loadOutline(File file);

}  // namespace gpurr
