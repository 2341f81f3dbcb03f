#include "api/record.h"
#include "cli/command.h"
#include "cli/output/terminal.h"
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
        .summary = "Open the window of a 'record --window signal', or close it if it is open",
        .example = "gpurr trigger --for 200ms",
        .arguments = {{"PID",
                       "The process of gpurr record or of its program. Needed only if several recordings are waiting",
                       process_, true}},
        .options = {{"--for", "TIME", "Open a window that closes by itself after this long", takeLength}}};
  }

  int run() override {
    const std::optional<uint64_t> pid = parseUnsigned(process_);
    if (!process_.empty() && (!pid || *pid > INT32_MAX)) throw badInput("'{}' is not a PID", process_);
    const pid_t recorder = api::trigger(pid ? std::optional(static_cast<pid_t>(*pid)) : std::nullopt, length_);
    note(format("asked process {} to {}", recorder,
                length_ > Nanoseconds(0) ? "record " + formatDuration(length_)
                                         : "open its window, or to close it if it is open"));
    return exit_status::kFine;
  }

 private:
  std::string process_;
  Nanoseconds length_{};
};

}  // namespace

std::unique_ptr<Command> triggerCommand() { return std::make_unique<TriggerCommand>(); }

}  // namespace gpurr::cli
