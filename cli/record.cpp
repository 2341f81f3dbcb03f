#include "cli/command.h"
#include "cli/installation.h"
#include "cli/spelling.h"
#include "cli/terminal.h"
#include "cli/window_rule.h"
#include "gpu/device_file.h"
#include "recorder/collector/recording.h"
#include "replayer/simulator/borrowed_times.h"
#include "support/error.h"
#include "support/units.h"
#include "traces/format/output_file.h"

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
                     [this](const std::string& text) { request_.settings.addressOffset = parseSize(text); }},
                    {"--virtual", "DEVICE", "Run with no GPU, against a profile such as h100; no kernel is executed",
                     into(virtualDevice_)},
                    {"--times-from", "TRACE", "With --virtual, borrow each launch's time from this recording",
                     into(baseline_)}},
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
    if (virtualDevice_.empty() && !baseline_.empty()) throw badInput("--times-from is for --virtual");
    OutputFile::requireWritable(request_.output, request_.command.front());
    return virtualDevice_.empty() ? record(request_).status : dryRun();
  }

 private:
  int dryRun() {
    const std::string deviceFile = deviceFileOf(virtualDevice_);
    OutputFile::requireWritable(request_.output, deviceFile);
    const VirtualGpu& gpu = request_.virtualGpu.emplace(
        VirtualGpu{loadDevice(virtualDevice_),
                   deviceFile.empty() ? virtualDevice_ : std::filesystem::absolute(deviceFile).string(),
                   installedLibrary("virtual/libgpurr-virtual-driver.so"),
                   installedLibrary("virtual/libgpurr-virtual-runtime.so")});
    if (gpu.device.profile.memoryBytes == 0)
      throw badInput("{} gives the GPU no memory", virtualDevice_).advising("add 'memory_bytes' to it");
    std::optional<Trace> baseline;
    if (!baseline_.empty()) {
      OutputFile::requireWritable(request_.output, baseline_);
      sim::requireLendable(baseline.emplace(openTrace(baseline_)), gpu.device.profile);
    }
    request_.settings.isDryRun = true;
    request_.settings.withData = request_.settings.withQmds = false;
    request_.tell(format("this is a dry run on a virtual {}: no kernel is executed", gpu.device.profile.name));

    const Recorded recorded = record(request_);
    for (const std::string& path : baseline ? recorded.traces : std::vector<std::string>()) {
      Trace trace = loadTrace(File::openToRead(path));
      std::ranges::for_each(textsOf(trace.runs.emplace_back(sim::borrowTimes(trace, *baseline)).info.notes, asFlag),
                            request_.tell);
      writeTrace(trace, Data::drop, path);
    }
    return recorded.status;
  }

  std::string virtualDevice_;
  std::string baseline_;
  RecordingRequest request_{.output = "trace.gpurr"};
  bool noData_ = false;
  bool noQmd_ = false;
};

}  // namespace

std::unique_ptr<Command> recordCommand() { return std::make_unique<RecordCommand>(); }

}  // namespace gpurr::cli
