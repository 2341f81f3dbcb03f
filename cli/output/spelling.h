// How the command line spells the options that the library names.
#pragma once

#include <algorithm>

#include "support/options.h"

namespace gpurr::cli {

inline std::string asFlag(Option option, std::string_view value) {
  std::string flag = option == Option::output ? "-o" : format("--{}", nameOf(option));
  std::ranges::replace(flag, '_', '-');
  return value.empty() ? flag : format("{} {}", flag, value);
}

}  // namespace gpurr::cli
