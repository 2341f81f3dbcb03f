#include "api/files.h"
#include "cli/options/backends.h"
#include "cli/output/terminal.h"
#include "replayer/calibration.h"
#include "replayer/simulator/cost_model.h"
#include "reports/replay.h"
#include "support/units.h"
#include "traces/format/output_file.h"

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
        .arguments = {{"TRACE", "The trace to calibrate", path_}},
        .options = {requiredOutput("The trace to write", output_),
                    {"--from", "OTHER", "Take the runs of another trace of the same work, and measure nothing",
                     [this](const std::string& path) { others_.push_back(path); }},
                    {"--partition", "P", "Measure this one; the default is five, from all the GPU to an eighth",
                     [this](const std::string& text) { partitions_.push_back(PartitionSpec(text).spelling()); }}},
        .flags = {{"--no-data", "Drop code and memory", noData_}, jsonFlag(json_)}};
    for (Syntax::Option& option : backends_.options()) {
      if (option.name != "--backend" && option.name != "--device") syntax.options.push_back(std::move(option));
    }
    return syntax;
  }

  int run() override {
    if (!others_.empty() && !partitions_.empty()) throw badInput("--partition measures, and --from does not");
    OutputFile::requireWritable(output_, path_);
    for (const std::string& other : others_) OutputFile::requireWritable(output_, other);

    Trace trace = api::openTrace(path_, terminalContext());
    const size_t before = trace.runs.size();
    std::ranges::move(others_.empty() ? measure(trace) : takeFromOthers(trace), std::back_inserter(trace.runs));
    const auto runs = std::span(trace.runs).subspan(before);
    if (std::ranges::any_of(runs, [](const Run& run) { return run.info.computedOtherResults(); })) {
      throw finding("a replay of {} computed other results than the recording, so its times are not kept", path_)
          .advising("gpurr replay, to see what differs");
    }
    api::writeTrace(trace, noData_ ? Data::drop : Data::keep, output_);
    report(runs);
    if (!sim::costsOf(makePlan(trace, trace.device, calibrationRequest(trace, "all"))).run.isCalibrated) {
      note("the simulator still has nothing to fit: that takes kernels without block_ns, measured on two partitions");
    }
    return exit_status::kFine;
  }

 private:
  std::vector<Run> measure(const Trace& trace) {
    std::vector<PlanRequest> requests;
    for (const std::string& partition : partitions_.empty() ? usualCalibrationPartitions(trace.device) : partitions_) {
      requests.push_back(calibrationRequest(trace, partition));
    }
    backends_.chosen = RunOrigin::hardware;
    backends_.hardware.searchesForNondeterminism = false;
    try {
      return backends_.replay(trace, requests);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unavailable && !whyNotReplayable(trace)) throw;
      throw error.advising("--from, with a trace of the same work that was measured under another partition");
    }
  }

  std::vector<Run> takeFromOthers(const Trace& trace) const {
    std::vector<Run> runs;
    for (const std::string& other : others_)
      std::ranges::move(runsTakenFrom(api::openTrace(other, terminalContext()), trace), std::back_inserter(runs));
    return runs;
  }

  void report(std::span<const Run> runs) const {
    (json_ ? reports::writeCalibrationAsJson : reports::writeCalibration)(standardOutput(), runs);
  }

  std::string path_;
  std::string output_;
  std::vector<std::string> others_;
  std::vector<std::string> partitions_;
  Backends backends_;
  bool noData_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> calibrateCommand() { return std::make_unique<CalibrateCommand>(); }

}  // namespace gpurr::cli
