#include "reports/device.h"

#include "api/device.h"
#include "cli/command.h"
#include "cli/output/terminal.h"

namespace gpurr::cli {
namespace {

class DeviceCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "device",
            .summary = "Show this GPU's profile and topology, and what works on it",
            .example = "CUDA_VISIBLE_DEVICES=1 gpurr device",
            .flags = {jsonFlag(json_)}};
  }

  int run() override {
    const Discovery found = api::device();
    if (json_) {
      reports::writeJson(standardOutput(), found);
    } else {
      reports::writeText(standardOutput(), found);
    }
    return exit_status::kFine;
  }

 private:
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> deviceCommand() { return std::make_unique<DeviceCommand>(); }

}  // namespace gpurr::cli
