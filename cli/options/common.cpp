#include "cli/options/common.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace gpurr::cli {

Syntax::Option archOption(const std::string& help, std::vector<fatbin::Architecture>& gpus) {
  return repeatable({"--arch", "sm_NN,...", help, [&gpus](std::string list) {
                       // CMake and PyTorch separate their lists by semicolons.
                       std::ranges::replace(list, ';', ',');
                       for (const std::string_view item : split(list, ',')) {
                         const auto parsed = fatbin::parseArchitecture(item);
                         if (!parsed) throw badInput("'{}' is not a GPU architecture", item).advising("--arch sm_90");
                         // A suffix such as the 'a' of sm_90a describes code, not a GPU.
                         const fatbin::Architecture gpu{parsed->sm};
                         if (std::ranges::count(gpus, gpu) == 0) gpus.push_back(gpu);
                       }
                     }});
}

Syntax::Option runOption(const std::string& name, const std::string& help, std::optional<size_t>& index) {
  return {name, "N", help, [&index](const std::string& text) {
            index = parseUnsigned(text);
            if (!index) throw badInput("'{}' is not the number of a run", text).advising("gpurr info lists them");
          }};
}

pid_t parseProcess(const std::string& text) {
  const std::optional<uint64_t> pid = parseUnsigned(text);
  if (!pid || *pid > INT32_MAX) throw badInput("'{}' is not a PID", text);
  return static_cast<pid_t>(*pid);
}

}  // namespace gpurr::cli
