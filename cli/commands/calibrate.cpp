#include "api/calibrate.h"

#include "cli/options/backends.h"
#include "cli/output/terminal.h"
#include "reports/replay.h"

namespace gpurr::cli {
namespace {

class CalibrateCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{
        .name = "calibrate",
        .summary = "Add runs under other partitions to a trace, for the simulator to fit to",
        .example =
            "gpurr calibrate step.gpurr -o calibrated.gpurr\n"
            "  gpurr calibrate step.gpurr --from on-32-sms.gpurr -o calibrated.gpurr",
        .arguments = {{"TRACE", "The trace to calibrate", request_.trace}},
        .options = {requiredOutput("The trace to write", request_.output),
                    repeatable({"--from", "OTHER",
                                "Take the runs of another trace of the same work, and measure nothing",
                                [this](const std::string& path) { request_.others.push_back(path); }}),
                    repeatable({"--partition", "P",
                                "Measure this partition (default: five, from the whole GPU to an eighth)",
                                [this](const std::string& text) { request_.partitions.emplace_back(text); }})},
        .flags = {{"--no-data", "Leave code and memory out of the output", noData_}, jsonFlag(json_)}};
    std::ranges::move(hardwareOptions(request_.hardware), std::back_inserter(syntax.options));
    return syntax;
  }

  int run() override {
    giveWayTo(request_.output);
    request_.data = noData_ ? Data::drop : Data::keep;
    const std::vector<Run> runs = api::calibrate(request_, terminalContext());
    (json_ ? reports::writeCalibrationAsJson : reports::writeCalibration)(standardOutput(), runs);
    return exit_status::kFine;
  }

 private:
  api::CalibrateRequest request_;
  bool noData_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> calibrateCommand() { return std::make_unique<CalibrateCommand>(); }

}  // namespace gpurr::cli
