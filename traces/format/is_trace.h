#pragma once

#include <string>

namespace gpurr::inline traces {

// Whether a regular file that can be read is there, and starts as a trace does.
bool isTrace(const std::string& path);

}  // namespace gpurr::inline traces
