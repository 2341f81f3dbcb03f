#include "api/import.h"

#include "cli/command.h"
#include "cli/output/terminal.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

int64_t parseGpu(const std::string& text) {
  const auto gpu = parseUnsigned(trimmed(text));
  if (!gpu || *gpu > INT32_MAX) throw badInput("'{}' is not the number of a GPU", text);
  return static_cast<int64_t>(*gpu);
}

class ImportCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "import",
        .summary = "Make a trace of a profile or of a scenario",
        .example = "gpurr import step.pt.trace.json.gz -o step.gpurr",
        .arguments = {{"FILE", "A profile of Nsight Systems, PyTorch, JAX or TensorFlow, or a scenario",
                       request_.file}},
        .options = {
            requiredOutput("The trace to write", request_.output),
            {"--device", "D", "The GPU that the work ran on: h100, a100, ... or a file from gpurr device --json",
             into(request_.device)},
            {"--gpu", "N", "Import this GPU of the profile (default: the one with the most kernels)",
             [this](const std::string& text) { request_.gpu = parseGpu(text); }},
            {"--process", "P", "Import this process of the profile, by its pid or its rank's name (default: likewise)",
             [this](const std::string& text) { request_.process = trimmed(text); }}}};
  }

  int run() override {
    const Trace trace = api::importFile(request_, terminalContext());
    const auto launches =
        std::ranges::count_if(trace.operations, [](const Operation& one) { return one.as<Launch>() != nullptr; });
    note(format("wrote {}: {} on {}", request_.output, counted(launches, "launch", "launches"),
                trace.device.profile.name));
    return exit_status::kFine;
  }

 private:
  api::ImportRequest request_;
};

}  // namespace

std::unique_ptr<Command> importCommand() { return std::make_unique<ImportCommand>(); }

}  // namespace gpurr::cli
