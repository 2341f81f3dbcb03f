#include "support/error.h"

#include <cerrno>
#include <system_error>

namespace gpurr {

Error systemError(std::string_view action, ErrorKind kind) {
  return {kind, format("{}: {}", action, std::generic_category().message(errno))};
}

}  // namespace gpurr
