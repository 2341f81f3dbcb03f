#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/command.h"
#include "cli/replay_report.h"
#include "cli/terminal.h"
#include "replayer/hardware/hardware.h"
#include "replayer/simulator/simulator.h"
#include "support/process.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/output_file.h"

namespace gpurr::cli {
namespace {

using Level = PartitionRules::Rule::Level;

Backend parseBackend(const std::string& text) {
  for (const Backend backend : {Backend::hardware, Backend::simulator}) {
    if (text == nameOf(backend)) return backend;
  }
  throw badInput("'{}' is not a backend", text).advising("hw or sim");
}

uint32_t parseRepetitions(const std::string& text) {
  constexpr uint64_t kMost = 1'000'000;
  const uint64_t count = parseUnsigned(text).value_or(0);
  if (count == 0 || count > kMost) throw badInput("'{}' is not a number from 1 to {}", text, kMost);
  return static_cast<uint32_t>(count);
}

Nanoseconds parseWatchdog(const std::string& text) {
  const Nanoseconds patience = parseDuration(text);
  if (patience < std::chrono::milliseconds(100)) throw badInput("{} is too short; the least is 100ms", text);
  return patience;
}

int64_t parseLaunchIndex(const std::string& text) {
  if (text == "last") return -1;
  const auto index = parseUnsigned(text);
  if (!index || *index > INT64_MAX) throw badInput("'{}' is neither a launch's index nor 'last'", text);
  return static_cast<int64_t>(*index);
}

// Only exec gives a process a new layout. Returns if that has been tried often enough.
void startAgainWithAnotherLayout() {
  constexpr const char* kAttemptVariable = "GPURR_REPLAY_ATTEMPT";
  constexpr uint64_t kMostAttempts = 5;
  const char* previous = std::getenv(kAttemptVariable);
  const uint64_t attempt = previous != nullptr ? parseUnsigned(previous).value_or(kMostAttempts) : 1;
  if (attempt >= kMostAttempts) return;
  setenv(kAttemptVariable, std::to_string(attempt + 1).c_str(), 1);
  execv("/proc/self/exe", asArgv(ownCommandLine()).data());
}

class ReplayCommand : public Command {
 public:
  Syntax syntax() override {
    const auto rule = [this](Level level) {
      return [this, level](const std::string& text) { request_.partitions.add(level, text); };
    };
    return {
        .name = "replay",
        .summary = "Replay a trace's GPU work without its program, and time it",
        .example = "gpurr replay step.gpurr --partition 50% -o half.gpurr",
        .arguments = {{"TRACE", "The trace to replay; TRACE@P is short for --partition P", path_}},
        .options = {{"--backend", "hw|sim", "Default: hw where it can, else sim",
                     [this](const std::string& text) { backend_ = parseBackend(text); }},
                    {"--partition", "P", "all, 48, 50%, 48/spread, sm:0-31, tpc:0-15, gpc:1,2 or mask:0xff00",
                     rule(Level::everything)},
                    {"--stream-partition", "ID=P", "For one stream; beats --partition", rule(Level::stream)},
                    {"--kernel-partition", "GLOB=P", "For kernels by name; beats --stream-partition",
                     rule(Level::kernel)},
                    {"--launch-partition", "INDEX=P", "For one launch; beats --kernel-partition", rule(Level::launch)},
                    {"--skip-launch", "INDEX", "Leave out this launch, or the 'last'",
                     [this](const std::string& text) { request_.skippedLaunches.push_back(parseLaunchIndex(text)); }},
                    {"--repeat", "N", "Timed repetitions on hardware (default: 5)",
                     [this](const std::string& text) { options_.repetitions = parseRepetitions(text); }},
                    {"--watchdog", "TIME", "Stop a hardware replay when one launch takes this long (default: 30s)",
                     [this](const std::string& text) { options_.watchdog = parseWatchdog(text); }},
                    {"-o,--output", "FILE", "Write a trace with the new run, without code or memory", into(output_)}},
        .flags = {{"--placement", "Keep the SM and start of every block (simulator only)", placement_},
                  {"--no-search", "Where results vary from run to run, do not look for the launch that makes them",
                   noSearch_},
                  jsonFlag(json_)},
    };
  }

  int run() override {
    takePartitionFromPath();
    options_.searchesForNondeterminism = !noSearch_;
    if (!output_.empty()) OutputFile::requireWritable(output_, path_);
    Trace trace = openTrace(path_);
    const Run& run = trace.runs.emplace_back(replay(trace));

    for (const std::string& line : run.info.notes) note(line);
    if (!output_.empty()) {
      OutputFile output(output_);
      saveTrace(trace, Data::drop, output.open());
      output.commit();
    }
    (json_ ? printRunAsJson : printRun)(trace, run);
    return run.info.memory && run.info.memory->differs() ? exit_status::kFinding : exit_status::kFine;
  }

 private:
  void takePartitionFromPath() {
    const size_t at = path_.rfind('@');
    std::error_code ignored;
    if (at == std::string::npos || std::filesystem::exists(path_, ignored)) return;
    if (!std::filesystem::exists(path_.substr(0, at), ignored)) return;
    request_.partitions.add(Level::everything, path_.substr(at + 1));
    path_.erase(at);
  }

  Run replay(const Trace& trace) const {
    if (backend_ == Backend::hardware) return onHardware(trace);
    if (!backend_) {
      std::optional<std::string> whyNot = whyNotReplayable(trace);
      try {
        if (!whyNot) return onHardware(trace);
        note(format("replaying {} in the simulator, since {}", path_, *whyNot));
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::unavailable) throw;
        note(format("replaying {} in the simulator, since {}", path_, error.what()));
      }
    }
    return simulate(makePlan(trace, trace.device, request_), placement_ ? Placement::keep : Placement::omit);
  }

  Run onHardware(const Trace& trace) const {
    if (placement_) throw unavailable("the hardware backend does not observe placement").advising("--backend sim");
    try {
      return replayOnHardware(trace, request_, options_);
    } catch (const AddressTaken&) {
      startAgainWithAnotherLayout();
      throw;
    }
  }

  std::string path_;
  std::string output_;
  std::optional<Backend> backend_;
  PlanRequest request_;
  HardwareOptions options_;
  bool placement_ = false;
  bool noSearch_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> replayCommand() { return std::make_unique<ReplayCommand>(); }

}  // namespace gpurr::cli
