#include "api/info.h"

#include "cli/command.h"
#include "cli/output/terminal.h"
#include "reports/info.h"
#include "reports/text/table.h"

namespace gpurr::cli {
namespace {

class InfoCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "info",
            .summary = "Summarise a trace, and check that it is whole",
            .example = "gpurr info step.gpurr",
            .arguments = {{"TRACE", "The trace to read", path_}},
            .flags = {{"--all", "List every kernel, not only the most launched", all_},
                      {"--strict", "Exit with 3 if the trace is incomplete", strict_},
                      jsonFlag(json_)}};
  }

  int run() override {
    const Summary summary = api::info(path_, terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), summary);
    } else {
      reports::writeText(standardOutput(), summary, all_ ? SIZE_MAX : reports::kUsualRows);
    }
    return strict_ && !summary.gaps.none() ? exit_status::kInconclusive : exit_status::kFine;
  }

 private:
  std::string path_;
  bool all_ = false;
  bool strict_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> infoCommand() { return std::make_unique<InfoCommand>(); }

}  // namespace gpurr::cli
