#pragma once

#include <string>

#include "support/file.h"

namespace gpurr::inline traces {

// Whether a regular file that can be read is there, and starts as a trace does.
bool isTrace(const std::string& path);

// A trace is binary, and holds text from anywhere, so it could steer a terminal.
void requireNoTerminal(const File& output);

}  // namespace gpurr::inline traces
