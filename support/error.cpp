#include "support/error.h"

#include <cerrno>
#include <system_error>

namespace gpurr {

Error::Error(ErrorKind kind, const Phrase& message, const Phrase& remedy)
    : std::runtime_error(message.text()), kind_(kind), phrases_(std::make_shared<Phrases>(Phrases{message, remedy})) {}

Error Error::within(std::string_view context) const { return {kind_, phrase("{}: {}", context, message()), remedy()}; }

Error systemError(std::string_view action, ErrorKind kind) {
  return {kind, format("{}: {}", action, std::generic_category().message(errno))};
}

}  // namespace gpurr
