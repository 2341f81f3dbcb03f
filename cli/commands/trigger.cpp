#include "api/record.h"
#include "cli/command.h"
#include "cli/options/common.h"
#include "cli/output/terminal.h"
#include "reports/savings.h"
#include "support/error.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

class TriggerCommand : public Command {
 public:
  Syntax syntax() override {
    const auto takeLength = [this](const std::string& text) {
      length_ = parseDuration(text);
      if (length_ == Nanoseconds(0)) throw badInput("a window cannot be empty");
    };
    return {
        .name = "trigger",
        .summary = "Open or close the window of a 'record --window signal', or have a 'last:' window written",
        .example = "gpurr trigger --for 200ms",
        .arguments = {{"PID",
                       "The process of gpurr record or of its program. Needed only if several recordings are waiting",
                       process_, true}},
        .options = {{"--for", "TIME", "Open a window that closes by itself after this long", takeLength}},
        .flags = {{"--wait", "Return once the trace is whole, and print its name, size and stalls", wait_},
                  jsonFlag(json_)}};
  }

  int run() override {
    const std::optional<pid_t> process = process_.empty() ? std::nullopt : std::optional(parseProcess(process_));
    if (wait_) return report(api::triggerAndWait(process, length_, terminalContext()));
    if (json_) throw badInput("there is nothing to print as JSON without --wait");
    const pid_t recorder = api::trigger(process, length_, terminalContext());
    note(format("asked process {} to {}", recorder,
                length_ > Nanoseconds(0) ? "record " + formatDuration(length_)
                                         : "open its window, or to end it if it is open"));
    return exit_status::kFine;
  }

 private:
  int report(const std::vector<WrittenTrace>& traces) const {
    if (json_) {
      reports::writeJson(standardOutput(), traces);
    } else {
      reports::writeText(standardOutput(), traces);
    }
    const bool isComplete =
        std::ranges::all_of(traces, [](const WrittenTrace& trace) { return trace.missing.empty(); });
    return isComplete ? exit_status::kFine : exit_status::kInconclusive;
  }

  bool wait_ = false;
  bool json_ = false;
  std::string process_;
  Nanoseconds length_{};
};

}  // namespace

std::unique_ptr<Command> triggerCommand() { return std::make_unique<TriggerCommand>(); }

}  // namespace gpurr::cli
