// What a recording adds to its program's environment.
#pragma once

#include <string>
#include <vector>

namespace gpurr {

// Holds the path of the collector's socket. The recorder's libraries are in the same folder.
constexpr const char* kCollectorVariable = "GPURR_COLLECTOR";

// Takes every path into that folder out of the variables. A recorded program may replay its own trace, and the replay
// needs the real driver.
std::vector<std::string> withoutRecorder(const std::vector<std::string>& environment);

}  // namespace gpurr
