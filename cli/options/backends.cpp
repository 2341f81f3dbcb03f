#include "cli/options/backends.h"

#include "api/choices.h"
#include "cli/output/terminal.h"
#include "gpu/device_file.h"

namespace gpurr::cli {

std::vector<Syntax::Option> hardwareOptions(HardwareOptions& hardware) {
  return {{"--repeat", "N", "Time this many repetitions on hardware (default: 20)",
           [&hardware](const std::string& text) { hardware.repetitions = api::parseRepetitions(text); }},
          {"--watchdog", "TIME", "Stop a hardware replay when one launch takes this long (default: 30s)",
           [&hardware](const std::string& text) { hardware.watchdog = api::parseWatchdog(text); }},
          {"--mechanism", "qmd|green",
           "Enforce partitions by a mask in each launch's descriptor, the QMD (default), or by green contexts",
           [&hardware](const std::string& text) { hardware.mechanism = api::parseMechanism(text); }}};
}

std::vector<Syntax::Option> backendOptions(api::BackendChoice& choice) {
  std::vector<Syntax::Option> options = {
      {"--backend", "hw|sim", "Replay on this machine's GPU or in the simulator (default: the GPU, if it can)",
       [&choice](const std::string& text) { choice.kind = api::parseBackend(text); }},
      {"--device", "D", "Simulate another GPU: h100, a100, ... or a file from gpurr device --json",
       [&choice](const std::string& text) {
         choice.device = loadDevice(text);
         choice.deviceFile = deviceFileOf(text);
       }}};
  std::ranges::move(hardwareOptions(choice.hardware), std::back_inserter(options));
  return options;
}

Syntax::Flag widenFlag(bool& widens) {
  return {"--widen", "Give a launch that cannot run in its partition the fewest more SMs that it needs", widens};
}

Syntax::Flag strictReplayFlag(bool& isStrict) {
  return {"--strict", "Exit with 3 if a trace is incomplete or a replay is not verified, as a simulation never is",
          isStrict};
}

int statusOf(const api::Outcome& outcome, bool isStrict) {
  if (outcome.hasFinding()) return exit_status::kFinding;
  if (!isStrict || outcome.doubts.empty()) return exit_status::kFine;
  for (const Diagnostic& doubt : outcome.doubts) tell("error: ", doubt.text(asFlag));
  return exit_status::kInconclusive;
}

}  // namespace gpurr::cli
