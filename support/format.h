// Text formatting by fmt, compiled once instead of in every file.
#pragma once

#include <fmt/core.h>

#include <string>

namespace gpurr {

std::string formatErased(fmt::string_view pattern, fmt::format_args arguments);

struct Formatter {
  template <class... Args>
  std::string operator()(fmt::format_string<const Args&...> pattern, const Args&... arguments) const {
    return formatErased(pattern, fmt::make_format_args(arguments...));
  }
};

// A function would be ambiguous with std::format, which GCC 13 and later find through any argument from std.
inline constexpr Formatter format;

}  // namespace gpurr
