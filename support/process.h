// This process: its command line, environment and libraries.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpurr {

// Strings that are each followed by a zero, as the kernel keeps a command line.
std::vector<std::string> splitZeroTerminated(std::string_view text);
std::string joinZeroTerminated(const std::vector<std::string>& strings);

std::vector<std::string> ownCommandLine();
std::vector<std::string> ownEnvironment();

// The path of a loaded library whose file name starts like this, or null.
const char* loadedLibrary(std::string_view prefix) noexcept;

// For exec and spawn. Points into `strings`.
std::vector<char*> asArgv(const std::vector<std::string>& strings);

}  // namespace gpurr
