#include "cli/command.h"
#include "cli/output/terminal.h"
#include "driver/confined_run.h"
#include "support/error.h"
#include "support/installation.h"

namespace gpurr::cli {
namespace {

class RunCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "run",
            .summary = "Run the program after --, and its children, inside a partition of the first GPU",
            .example = "gpurr run --partition 50% -- python serve.py",
            .options = {{"--partition", "P", "all, 48, 50%, 48/spread, sm:0-31, tpc:0-15, gpc:1,2 or mask:0xff00",
                         [this](const std::string& text) { partition_.emplace(text); }}},
            .program = &command_};
  }

  int run() override {
    if (!partition_) throw badInput("no partition was given").advising("--partition 50%");
    runConfined(command_, *partition_, installedFile("lib/libgpurr-mask.so"),
                [](const std::string& line) { tell(kBesideProgram, line); });
  }

 private:
  std::optional<PartitionSpec> partition_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> runCommand() { return std::make_unique<RunCommand>(); }

}  // namespace gpurr::cli
