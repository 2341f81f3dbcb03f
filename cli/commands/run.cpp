#include <unistd.h>

#include "api/device.h"
#include "cli/command.h"
#include "cli/options/common.h"
#include "cli/output/terminal.h"
#include "gpu/rest.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace gpurr::cli {
namespace {

using Kind = Fence::Rule::Kind;

api::Confinement::Rule parseRule(Kind kind, std::string_view subject, const std::string& text) {
  const size_t equals = text.rfind('=');
  const std::string glob = text.substr(0, equals);
  if (equals == std::string::npos || equals == 0 || (kind == Kind::stream && !parseUnsigned(glob))) {
    throw badInput("'{}' should be {}, then =, then a partition", text, subject)
        .advising(kind == Kind::stream ? "1=48" : "decode=48");
  }
  return {kind, glob, parseUnlessRest(text.substr(equals + 1))};
}

class RunCommand : public Command {
 public:
  Syntax syntax() override {
    const auto addRule = [this](Kind kind, std::string_view subject) {
      return [=, this](const std::string& text) { confinement_.rules.push_back(parseRule(kind, subject, text)); };
    };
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
                    repeatable({"--range-partition", "GLOB=P",
                                "Give work that is launched within this NVTX range its own partition, or the 'rest'",
                                addRule(Kind::range, "a range's name")}),
                    repeatable({"--kernel-partition", "GLOB=P", "Give these kernels their own partition",
                                addRule(Kind::kernel, "a kernel's name")}),
                    repeatable(
                        {"--stream-partition", "N=P",
                         "Give a stream its own partition; they count from 0 in the order of their first launches",
                         addRule(Kind::stream, "a stream's number")}),
                    {"--pid", "PID", "Start no program, and give these partitions to a running process",
                     [this](const std::string& text) { process_ = parseProcess(text); }}},
        .program = &command_,
        .isProgramOptional = true};
  }

  int run() override {
    if (command_.empty() && !process_) throw badInput("no program follows '--'").advising(syntax().example);
    if (!hasPartition_ && confinement_.rules.empty())
      throw badInput("no partition was given").advising("--partition 50%");
    if (process_) return confineRunningProcess(*process_);
    for (const auto& [name, value] : api::confiningEnvironment(confinement_, terminalContext(kBesideProgram)))
      setenv(name.c_str(), value.c_str(), 1);
    // The program replaces this process, so its signals and exit status are its own.
    execvp(command_.front().c_str(), asArgv(command_).data());
    throw systemError("cannot run " + command_.front(), ErrorKind::badInput);
  }

 private:
  int confineRunningProcess(pid_t process) const {
    if (!command_.empty()) throw badInput("--pid is for a process that is running, so no program can follow");
    api::confine(process, confinement_, terminalContext());
    note(format("process {} has these partitions from its next launch on; graphs that it has launched keep theirs",
                process));
    return exit_status::kFine;
  }

  api::Confinement confinement_;
  bool hasPartition_ = false;
  std::optional<pid_t> process_;
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> runCommand() { return std::make_unique<RunCommand>(); }

}  // namespace gpurr::cli
