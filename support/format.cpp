#define FMT_HEADER_ONLY
#include "support/format.h"

#include <fmt/format.h>

namespace gpurr {

std::string formatErased(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace gpurr
