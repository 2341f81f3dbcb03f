#include "reports/extract.h"

#include "cli/options/backends.h"
#include "cli/output/terminal.h"

namespace gpurr::cli {
namespace {

class ExtractCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "extract",
        .summary = "Write one launch, with its inputs and results, as a folder that runs without gpurr",
        .example = "gpurr extract step.gpurr --launch 41 -o gemm && make -C gemm run",
        .arguments = {{"TRACE", "The trace to replay up to the launch", request_.trace}},
        .options = {{"-o,--output", "DIR", "The folder to write; it must be new or empty", into(request_.output),
                     /*isRequired=*/true},
                    {"--launch", "N", "Take the launch with this index",
                     [this](const std::string& text) { request_.launch = api::parseLaunch(text); }},
                    {"--kernel", "GLOB", "Take the first launch of a kernel with this name", into(request_.kernel)},
                    {"--for", "gpu|gpgpu-sim", "What is to run the folder (default: gpu)",
                     [this](const std::string& text) { request_.target = api::parseExtractTarget(text); }},
                    {"--partition", "P", "With --for gpgpu-sim, simulate as many SMs as this has (default: all)",
                     [this](const std::string& text) { request_.partition.emplace(text); }},
                    repeatable(
                        {"--tolerance", "TYPE:X",
                         "Let the folder accept results that are off by this much, as in f32:1e-5",
                         [this](const std::string& text) { request_.tolerances.push_back(Tolerance::parse(text)); }})},
        .flags = {jsonFlag(json_)}};
    std::ranges::copy_if(hardwareOptions(request_.hardware), std::back_inserter(syntax.options),
                         [](const Syntax::Option& option) { return option.name == "--watchdog"; });
    return syntax;
  }

  int run() override {
    const api::Extracted extracted = api::extract(request_, terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), extracted);
    } else {
      reports::writeText(standardOutput(), extracted);
    }
    return exit_status::kFine;
  }

 private:
  api::ExtractRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> extractCommand() { return std::make_unique<ExtractCommand>(); }

}  // namespace gpurr::cli
