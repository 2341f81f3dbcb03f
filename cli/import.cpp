#include "traces/import/import.h"

#include "cli/command.h"
#include "cli/spelling.h"
#include "cli/terminal.h"
#include "gpu/device_file.h"
#include "support/error.h"
#include "support/text.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {
namespace {

int64_t parseGpu(const std::string& text) {
  const auto gpu = parseUnsigned(text);
  if (!gpu || *gpu > INT32_MAX) throw badInput("'{}' is not the number of a GPU", text);
  return static_cast<int64_t>(*gpu);
}

class ImportCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "import",
            .summary = "Make a trace of a PyTorch profile or of a scenario file",
            .example = "gpurr import step.pt.trace.json.gz -o step.gpurr",
            .arguments = {{"FILE", "JSON, gzipped or not", path_}},
            .options = {requiredOutput("The trace to write", output_),
                        {"--device", "D", "The GPU that it is of: h100, a100, ... or a file from gpurr device --json",
                         into(device_)},
                        {"--gpu", "N", "Which of a profile's GPUs (default: the one with the most kernels)",
                         [this](const std::string& text) { options_.gpu = parseGpu(text); }}}};
  }

  int run() override {
    OutputFile::requireWritable(output_, path_);
    if (!device_.empty()) options_.device = loadDevice(device_);
    auto [trace, notes, namedDevice] = importTrace(File::openToRead(path_), options_);
    for (const std::string& input : {deviceFileOf(device_), namedDevice}) OutputFile::requireWritable(output_, input);
    trace.origin.toolVersion = GPURR_VERSION;
    writeTrace(trace, Data::drop, output_);
    for (const std::string& line : textsOf(notes, asFlag)) note(line);
    const auto launches =
        std::ranges::count_if(trace.operations, [](const Operation& one) { return one.as<Launch>() != nullptr; });
    note(format("wrote {}: {} on {}", output_, counted(launches, "launch", "launches"), trace.device.profile.name));
    return exit_status::kFine;
  }

 private:
  std::string path_;
  std::string output_;
  std::string device_;
  ImportOptions options_;
};

}  // namespace

std::unique_ptr<Command> importCommand() { return std::make_unique<ImportCommand>(); }

}  // namespace gpurr::cli
