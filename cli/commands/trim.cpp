#include "api/trim.h"

#include "cli/command.h"
#include "cli/output/terminal.h"

namespace gpurr::cli {
namespace {

class TrimCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "trim",
            .summary = "Write a smaller trace: fewer launches, or no code and memory",
            .example = "gpurr trim service.gpurr --launches 2000-2281 --no-data -o step.gpurr",
            .arguments = {{"TRACE", "The trace to read", request_.trace}},
            .options = {requiredOutput("The trace to write", request_.output),
                        {"--launches", "A-B",
                         "Keep these launches. Earlier ones stay as untimed set-up, unless --no-data is given",
                         [this](const std::string& text) { request_.launches = parseLaunchSpan(text); }}},
            .flags = {{"--no-data", "Drop code and memory", noData_}}};
  }

  int run() override {
    request_.data = noData_ ? Data::drop : Data::keep;
    api::trim(request_, terminalContext());
    return exit_status::kFine;
  }

 private:
  api::TrimRequest request_;
  bool noData_ = false;
};

}  // namespace

std::unique_ptr<Command> trimCommand() { return std::make_unique<TrimCommand>(); }

}  // namespace gpurr::cli
