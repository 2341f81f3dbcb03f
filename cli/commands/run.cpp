#include <unistd.h>

#include "api/device.h"
#include "cli/command.h"
#include "cli/output/terminal.h"
#include "gpu/rest.h"
#include "support/error.h"
#include "support/process.h"

namespace gpurr::cli {
namespace {

api::Confinement::Range parseRangeRule(const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos || equals == 0)
    throw badInput("'{}' should be a range's name, then =, then a partition", text).advising("decode=48");
  return {text.substr(0, equals), parseUnlessRest(text.substr(equals + 1))};
}

class RunCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "run",
        .summary = "Run the program after --, and its children, inside a partition of the first GPU",
        .example =
            "gpurr run --partition 50% -- python serve.py\n"
            "  gpurr run --range-partition decode=48 --range-partition prefill=rest -- python serve.py",
        .options = {{"--partition", "P", "all, 48, 50%, 48/spread, sm:0-31, tpc:0-15, gpc:1,2 or mask:0xff00",
                     [this](const std::string& text) {
                       confinement_.partition = parseUnlessRest(text);
                       hasPartition_ = true;
                     }},
                    repeatable(
                        {"--range-partition", "GLOB=P",
                         "Give work that is launched within this NVTX range its own partition, or the 'rest'",
                         [this](const std::string& text) { confinement_.ranges.push_back(parseRangeRule(text)); }})},
        .program = &command_};
  }

  int run() override {
    if (!hasPartition_ && confinement_.ranges.empty())
      throw badInput("no partition was given").advising("--partition 50%");
    for (const auto& [name, value] : api::confiningEnvironment(confinement_, terminalContext(kBesideProgram)))
      setenv(name.c_str(), value.c_str(), 1);
    // The program replaces this process, so its signals and exit status are its own.
    execvp(command_.front().c_str(), asArgv(command_).data());
    throw systemError("cannot run " + command_.front(), ErrorKind::badInput);
  }

 private:
  api::Confinement confinement_;
  bool hasPartition_ = false;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> runCommand() { return std::make_unique<RunCommand>(); }

}  // namespace gpurr::cli
