// Text formatting by fmt, compiled once instead of in every file.
#pragma once

#include <fmt/core.h>

#include <string>

namespace gpurr {

std::string formatErased(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string format(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return formatErased(pattern, fmt::make_format_args(arguments...));
}

}  // namespace gpurr
