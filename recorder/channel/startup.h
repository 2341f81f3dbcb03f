// What `gpurr record` put into the environment, as it was when this library was loaded. A program may clear its
// environment before its first CUDA call.
#pragma once

#include <string>

namespace gpurr::inline recorder {

// Both are empty where they were not set.
const std::string& collectorSocketPath();
const std::string& virtualDeviceName();
int virtualGpuCount();

}  // namespace gpurr::inline recorder
