#include "reports/diverge.h"

#include "cli/options/backends.h"
#include "cli/output/terminal.h"

namespace gpurr::cli {
namespace {

class DivergeCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "diverge",
        .summary = "Find the first launch at which two recordings compute differently, or the kernels of one that vary",
        .example = "gpurr diverge base.gpurr new.gpurr\n  gpurr diverge step.gpurr --partition all --partition 32",
        .options = {repeatable({"--partition", "P",
                                "With one trace, compare its results in these partitions; with two, give one to each",
                                [this](const std::string& text) { request_.partitions.emplace_back(text); }}),
                    repeatable(
                        {"--tolerance", "TYPE:X", "With two traces, pass over errors this small, as in f32:1e-5",
                         [this](const std::string& text) { request_.tolerances.push_back(Tolerance::parse(text)); }})},
        .flags = {jsonFlag(json_)},
        .operands = {{"TRACE", "Two traces, or one to compare with itself", request_.traces}}};
    for (Syntax::Option& option : hardwareOptions(request_.hardware)) {
      if (option.name == "--repeat")
        option.help = format("With one trace, run each launch this often (default: {})", api::kUsualRunsOfEachLaunch);
      syntax.options.push_back(std::move(option));
    }
    return syntax;
  }

  int run() override {
    const Divergence divergence = api::diverge(request_, terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), divergence);
    } else {
      reports::writeText(standardOutput(), divergence);
    }
    if (divergence.first) return exit_status::kFinding;
    return divergence.doubts.empty() ? exit_status::kFine : exit_status::kInconclusive;
  }

 private:
  api::DivergeRequest request_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> divergeCommand() { return std::make_unique<DivergeCommand>(); }

}  // namespace gpurr::cli
