// The files of folder/, which the build embeds.
#pragma once

#include <string_view>

namespace gpurr::inline replayer {

std::string_view folderTemplate(std::string_view name);

}  // namespace gpurr::inline replayer
