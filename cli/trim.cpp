#include "traces/model/trim.h"

#include <algorithm>

#include "cli/command.h"
#include "cli/terminal.h"
#include "support/error.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {
namespace {

bool hasChecks(const Trace& trace) {
  return std::ranges::any_of(trace.operations,
                             [](const Operation& operation) { return operation.as<Check>() != nullptr; });
}

class TrimCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "trim",
        .summary = "Write a smaller trace: fewer launches, or no code and memory",
        .example = "gpurr trim service.gpurr --launches 2000-2281 --no-data -o step.gpurr",
        .arguments = {{"TRACE", "The trace to read", path_}},
        .options = {requiredOutput("The trace to write", output_),
                    {"--launches", "A-B", "Keep these; earlier ones stay as untimed set-up unless the data goes too",
                     [this](const std::string& text) { span_ = parseLaunchSpan(text); }}},
        .flags = {{"--no-data", "Drop code and memory", noData_}}};
  }

  int run() override {
    OutputFile::requireWritable(output_, path_);
    const Data data = noData_ ? Data::drop : Data::keep;
    const Trace trace = trimmed(openTrace(path_), span_, data);
    writeTrace(trace, data, output_);
    if (data == Data::keep && trace.origin.hasData && !hasChecks(trace)) {
      note("memory was hashed only after the cut, so a replay of this cannot be verified");
    }
    return exit_status::kFine;
  }

 private:
  std::string path_;
  std::string output_;
  LaunchSpan span_;
  bool noData_ = false;
};

}  // namespace

std::unique_ptr<Command> trimCommand() { return std::make_unique<TrimCommand>(); }

}  // namespace gpurr::cli
