#include "api/record.h"

#include <unistd.h>

#include "api/window_rule.h"
#include "cli/command.h"
#include "cli/commands/relayed_signals.h"
#include "cli/output/terminal.h"
#include "support/destination.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

uint64_t parseCount(const std::string& text) {
  if (const std::optional<uint64_t> count = parseUnsigned(text)) return *count;
  throw badInput("'{}' is not a whole number", text);
}

uint32_t parseGpuCount(const std::string& text) {
  constexpr uint64_t kMost = 4096;
  const uint64_t count = parseCount(text);
  if (count == 0 || count > kMost) throw badInput("a virtual machine has 1 to {} GPUs, not {}", kMost, count);
  return static_cast<uint32_t>(count);
}

Nanoseconds parsePause(const std::string& text) {
  const Nanoseconds pause = parseDuration(text);
  if (pause == Nanoseconds(0)) throw badInput("no window opens without a pause");
  return pause;
}

class RecordCommand : public Command {
 public:
  Syntax syntax() override {
    return {
        .name = "record",
        .summary = "Run the program after -- and record its GPU work; exit with its status",
        .example = "gpurr record -o step.gpurr --window profiler -- python serve.py",
        .options = {{"-o,--output", "FILE", "The trace to write (default: trace.gpurr)", into(request_.output)},
                    {"--window", "W",
                     "When to record: all (default), profiler, signal, python, launches:FROM+COUNT, time:DELAY+LENGTH, "
                     "last:LENGTH, nvtx:NAME[:N]",
                     [this](const std::string& text) { request_.settings.window = api::parseWindowRule(text); }},
                    {"--max-pause", "TIME", "Give a window up rather than hold the program up for longer at a time",
                     [this](const std::string& text) { request_.settings.maxPause = parsePause(text); }},
                    {"--staging", "N",
                     "Keep at most this much of the GPU's memory in the host's (default: half of what is available)",
                     [this](const std::string& text) { request_.stagingBytes = parseSize(text); }},
                    {"--max-size", "N",
                     "Stop recording when a trace outgrows this size, such as 2GiB. The program runs on",
                     [this](const std::string& text) { request_.maxBytes = parseSize(text); }},
                    {"--min-launches", "N",
                     "Drop traces with fewer launches. The first trace that is kept gets the name given by -o",
                     [this](const std::string& text) { request_.minLaunches = parseCount(text); }},
                    {"--address-offset", "N",
                     "Move the program's allocations by this much, so that the trace can run beside another",
                     [this](const std::string& text) { request_.settings.addressOffset = parseSize(text); }},
                    {"--virtual", "DEVICE", "Run with no GPU, on a virtual one such as h100. No kernel is executed",
                     into(request_.virtualDevice)},
                    {"--virtual-gpus", "N", "With --virtual, offer this many GPUs (default: 1)",
                     [this](const std::string& text) { request_.settings.virtualGpus = parseGpuCount(text); }},
                    repeatable({"--stand-in", "GLOB",
                                "These kernels talk to other GPUs, so save their outputs and never run them again. "
                                "GLOB=in:0,out:1,bytes:2*4 names their arguments",
                                [this](const std::string& text) { api::addStandIn(request_.settings, text); }}),
                    {"--stand-in-memory", "N",
                     "Let those outputs take this much of the GPU's memory until they are saved (default: 4GiB)",
                     [this](const std::string& text) { request_.settings.standInBytes = parseSize(text); }},
                    {"--times-from", "TRACE", "With --virtual, borrow each launch's time from this recording",
                     into(timesFrom_)}},
        .flags =
            {{"--no-data", "Keep no code or memory; the trace then replays only in the simulator", noData_},
             {"--no-qmd",
              "Do not read launch descriptors (QMDs), so that a profiler can. The recording then has no times", noQmd_},
             {"--reserve-staging", "Take all of --staging from the host at the start, so that memory is copied faster",
              request_.reservesStaging},
             {"--strict", "Exit with 3 if the program succeeds but there is no trace, or one is incomplete", strict_}},
        .program = &request_.command,
    };
  }

  int run() override {
    if (request_.reservesStaging && !request_.stagingBytes)
      throw badInput("--reserve-staging needs a size").advising("--staging 20GiB --reserve-staging");
    request_.settings.withData = !noData_;
    request_.settings.withQmds = !noQmd_;
    // The program would print into the trace, so it gets stderr, and the trace another descriptor.
    File formerOutput;
    if (Destination(request_.output).isStandardOutput()) {
      formerOutput = Destination(request_.output).open();
      if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) throw systemError("cannot redirect the program's output");
      request_.output = format("/proc/self/fd/{}", formerOutput.descriptor());
    }
    const RelayedSignals signals;
    const Recorded recorded = api::record({request_, timesFrom_, signals.relay()}, terminalContext(kBesideProgram));
    if (recorded.collectorKilledBy == SIGKILL) std::raise(SIGKILL);  // whoever sent it meant to end the recording
    return recorded.status == 0 && strict_ && !recorded.isComplete ? exit_status::kInconclusive : recorded.status;
  }

 private:
  RecordingRequest request_;
  std::string timesFrom_;
  bool strict_ = false;
  bool noData_ = false;
  bool noQmd_ = false;
};

}  // namespace

std::unique_ptr<Command> recordCommand() { return std::make_unique<RecordCommand>(); }

}  // namespace gpurr::cli
