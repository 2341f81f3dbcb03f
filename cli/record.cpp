#include "cli/command.h"
#include "cli/installation.h"
#include "cli/terminal.h"
#include "cli/window_rule.h"
#include "recorder/collector/recording.h"
#include "support/error.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

class RecordCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "record",
        .summary = "Run the program after -- and record its GPU work; exit with its status",
        .example = "gpurr record -o step.gpurr --window profiler -- python serve.py",
        .options = {{"-o,--output", "FILE", "The trace to write (default: trace.gpurr)", into(request_.output)},
                    {"--window", "W",
                     "all (default), profiler, signal, launches:FROM+COUNT, time:DELAY+LENGTH, nvtx:NAME[:N]",
                     [this](const std::string& text) { request_.settings.window = parseWindowRule(text); }},
                    {"--max-size", "N", "End the recording, not the program, when a trace outgrows this, as in 2GiB",
                     [this](const std::string& text) { request_.maxBytes = parseSize(text); }},
                    {"--address-offset", "N",
                     "Move the program's allocations by this much, so that the trace can run beside another",
                     [this](const std::string& text) { request_.settings.addressOffset = parseSize(text); }}},
        .flags = {{"--no-data", "Keep no code or memory; the trace then replays only in the simulator", noData_},
                  {"--no-qmd", "Leave the driver's callback to a profiler; the recording then has no times", noQmd_}},
        .program = &request_.command,
    };
  }

  int run() override {
    request_.settings.withData = !noData_;
    request_.settings.withQmds = !noQmd_;
    request_.library = installedLibrary("libgpurr-recorder.so");
    // The program shares stderr, so these lines say whose they are.
    request_.tell = [](const std::string& line) { tell("gpurr: ", line); };
    return record(request_);
  }

 private:
  RecordingRequest request_{.output = "trace.gpurr"};
  bool noData_ = false;
  bool noQmd_ = false;
};

}  // namespace

std::unique_ptr<Command> recordCommand() { return std::make_unique<RecordCommand>(); }

}  // namespace gpurr::cli
