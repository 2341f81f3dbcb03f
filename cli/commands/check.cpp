#include "api/check.h"

#include "cli/options/common.h"
#include "cli/output/terminal.h"
#include "reports/check.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

uint32_t parseDriverVersion(const std::string& text) {
  const auto version = fatbin::parseVersion(text.find('.') == std::string::npos ? text + ".0" : text);
  if (!version || version->major == 0) {
    throw badInput("'{}' is not a CUDA version", text)
        .advising("the one that nvidia-smi calls CUDA Version, as in 12.8");
  }
  return version->major * 1000 + version->minor * 10;
}

class CheckCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "check",
        .summary = "Say whether the device code in files, wheels or folders can run on some GPUs",
        .example = "gpurr check .venv --arch sm_120 --driver 12.8",
        .options = {archOption("Check for each of these GPUs (default: this machine's, with its driver)",
                               request_.gpus),
                    {"--driver", "X.Y",
                     "Check for a driver of this CUDA version (default with --arch: one that is new enough)",
                     [this](const std::string& value) { request_.driverVersion = parseDriverVersion(value); }}},
        .flags = {{"--no-jit", "Fail if the driver would have to compile PTX", request_.refusesJit},
                  {"--strict", "Also fail on kernels that a library seems to keep for other GPUs", request_.isStrict},
                  {"--kernels", "List every kernel, even for files that were found in a folder or a wheel",
                   listsKernels_},
                  jsonFlag(json_)},
        .operands = {{"FILE", "Files, wheels or folders", request_.paths}}};
  }

  int run() override {
    const api::CheckResult result = api::check(request_, terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), result, listsKernels_);
    } else {
      reports::writeText(standardOutput(), result, listsKernels_);
    }
    for (const Error& error : result.errors) tell(error);
    if (result.refusedForJit > 0)
      note(format("--no-jit fails {} that would need JIT", counted(result.refusedForJit, "file")));
    if (!result.errors.empty()) return exit_status::kBadInput;
    return result.allCanRun ? exit_status::kFine : exit_status::kFinding;
  }

 private:
  api::CheckRequest request_;
  bool listsKernels_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> checkCommand() { return std::make_unique<CheckCommand>(); }

}  // namespace gpurr::cli
