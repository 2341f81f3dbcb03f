#include "cli/options/common.h"

#include "support/error.h"
#include "support/text.h"

namespace gpurr::cli {

Syntax::Option archOption(const std::string& help, std::optional<fatbin::Architecture>& gpu) {
  return {"--arch", "sm_NN", help, [&gpu](const std::string& value) {
            const auto parsed = fatbin::parseArchitecture(value);
            if (!parsed) throw badInput("'{}' is not a GPU architecture", value).advising("--arch sm_90");
            // A suffix such as the 'a' of sm_90a describes code, not a GPU.
            gpu = fatbin::Architecture{parsed->sm};
          }};
}

Syntax::Option runOption(const std::string& name, const std::string& help, std::optional<size_t>& index) {
  return {name, "N", help, [&index](const std::string& text) {
            index = parseUnsigned(text);
            if (!index) throw badInput("'{}' is not the number of a run", text).advising("gpurr info lists them");
          }};
}

}  // namespace gpurr::cli
