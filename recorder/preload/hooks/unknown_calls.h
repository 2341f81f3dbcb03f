// Entry points that calls.def does not list, as a newer driver has. Programs look up far more than they call, so each
// gets a wrapper that marks the trace when it is called.
#pragma once

#include <string_view>

namespace gpurr::inline recorder {

bool isInCallTable(std::string_view symbol);

// Returns the wrapper to hand out in place of `real`, or `real` if it is a wrapper already.
void* watchUnknownCall(void* real, std::string_view name);

}  // namespace gpurr::inline recorder
