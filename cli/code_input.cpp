#include "cli/code_input.h"

#include "analysis/code/device_code.h"
#include "cli/terminal.h"

namespace gpurr::cli {

fatbin::CodeFile openCode(const std::string& path) {
  DeviceCode code = openDeviceCode(path);
  for (const std::string& gap : code.gaps) note(format("{} is incomplete: {}", path, gap));
  return std::move(code.file);
}

Syntax::Option archOption(const std::string& help, std::optional<fatbin::Architecture>& gpu) {
  return {"--arch", "sm_NN", help, [&gpu](const std::string& value) {
            const auto parsed = fatbin::parseArchitecture(value);
            if (!parsed) throw badInput("'{}' is not a GPU architecture", value).advising("--arch sm_90");
            // A suffix describes code; the GPU is the same.
            gpu = fatbin::Architecture{parsed->sm};
          }};
}

Discovery thisMachinesGpu() {
  try {
    return discoverFirstGpu();
  } catch (const Error& error) {
    throw error.advising("name a GPU, as in --arch sm_90");
  }
}

}  // namespace gpurr::cli
