// What the name of a file in a folder or a zip archive says, when its contents cannot be read.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpurr::fatbin {

// A tarball or a system's package.
bool isPackedOtherwise(std::string_view name);
// A wheel that cannot be read is an error. Any other zip archive may be a package's test data, and is only skipped.
bool isWheel(std::string_view name);
// For a file of no format that is read. Nothing if its name does not suggest device code, as that of a script does not.
std::optional<std::string> reasonToSkip(std::string_view name);

}  // namespace gpurr::fatbin
