#include "api/info.h"

#include "api/group.h"
#include "cli/command.h"
#include "cli/output/terminal.h"
#include "reports/group.h"
#include "reports/info.h"
#include "reports/text/table.h"

namespace gpurr::cli {
namespace {

class InfoCommand : public Command {
 public:
  Syntax syntax() override {
    return {.name = "info",
            .summary = "Summarise a trace, and check that it is whole",
            .example = "gpurr info step.gpurr\n  gpurr info step.rank*.gpurr",
            .flags = {{"--all", "List every kernel, not only the most launched", all_},
                      {"--strict", "Exit with 3 if the trace is incomplete", strict_},
                      jsonFlag(json_)},
            .operands = {{"TRACE", "The trace to read, or the traces of a job's ranks", paths_}}};
  }

  int run() override {
    if (paths_.size() > 1 || api::namesGroup(paths_.front())) return runOnGroup();
    const Summary summary = api::info(paths_.front(), terminalContext());
    if (json_) {
      reports::writeJson(standardOutput(), summary);
    } else {
      reports::writeText(standardOutput(), summary, all_ ? SIZE_MAX : reports::kUsualRows);
    }
    return strict_ && !summary.gaps.none() ? exit_status::kInconclusive : exit_status::kFine;
  }

 private:
  int runOnGroup() const {
    const GroupSummary summary = api::groupInfo(paths_, terminalContext());
    for (const Diagnostic& one : summary.notes) note(one);
    if (json_) {
      reports::writeJson(standardOutput(), summary);
    } else {
      reports::writeText(standardOutput(), summary);
    }
    return strict_ && !summary.isComplete() ? exit_status::kInconclusive : exit_status::kFine;
  }

  std::vector<std::string> paths_;
  bool all_ = false;
  bool strict_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> infoCommand() { return std::make_unique<InfoCommand>(); }

}  // namespace gpurr::cli
