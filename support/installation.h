// Where gpurr's other programs and libraries are.
#pragma once

#include <string>
#include <string_view>

namespace gpurr {

// For a path such as "bin/gpurr-worker". The first of these that applies is taken as the installation's folder:
// $GPURR_HOME; the folder in which CMake found the package; the one above the running executable's.
std::string installedFile(std::string_view relativePath);

}  // namespace gpurr
