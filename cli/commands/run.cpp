#include <unistd.h>

#include "api/device.h"
#include "cli/command.h"
#include "cli/output/terminal.h"
#include "support/error.h"
#include "support/process.h"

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
    for (const auto& [name, value] : api::confiningEnvironment(*partition_, terminalContext(kBesideProgram)))
      setenv(name.c_str(), value.c_str(), 1);
    // The program replaces this process, so its signals and exit status are its own.
    execvp(command_.front().c_str(), asArgv(command_).data());
    throw systemError("cannot run " + command_.front(), ErrorKind::badInput);
  }

 private:
  std::optional<PartitionSpec> partition_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> runCommand() { return std::make_unique<RunCommand>(); }

}  // namespace gpurr::cli
