#include "cli/options/backends.h"

#include "cli/output/terminal.h"
#include "gpu/device_file.h"
#include "support/text.h"
#include "support/typed_text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

api::BackendChoice::Kind parseBackend(const std::string& text) {
  if (asKeyword(text) == nameOf(RunOrigin::hardware)) return api::BackendChoice::Kind::hardware;
  if (asKeyword(text) == nameOf(RunOrigin::simulator)) return api::BackendChoice::Kind::simulator;
  throw badInput("'{}' is not a backend", text).advising("hw or sim");
}

Mechanism parseMechanism(const std::string& text) {
  for (const Mechanism mechanism : {Mechanism::qmd, Mechanism::green}) {
    if (asKeyword(text) == nameOf(mechanism)) return mechanism;
  }
  throw badInput("'{}' is not a mechanism", text).advising("qmd or green");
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

}  // namespace

std::vector<Syntax::Option> hardwareOptions(HardwareOptions& hardware) {
  return {{"--repeat", "N", "Time this many repetitions on hardware (default: 20)",
           [&hardware](const std::string& text) { hardware.repetitions = parseRepetitions(text); }},
          {"--watchdog", "TIME", "Stop a hardware replay when one launch takes this long (default: 30s)",
           [&hardware](const std::string& text) { hardware.watchdog = parseWatchdog(text); }},
          {"--mechanism", "qmd|green",
           "Enforce partitions by a mask in each launch's descriptor, the QMD (default), or by green contexts",
           [&hardware](const std::string& text) { hardware.mechanism = parseMechanism(text); }}};
}

std::vector<Syntax::Option> backendOptions(api::BackendChoice& choice) {
  std::vector<Syntax::Option> options = {
      {"--backend", "hw|sim", "Replay on this machine's GPU or in the simulator (default: the GPU, if it can)",
       [&choice](const std::string& text) { choice.kind = parseBackend(text); }},
      {"--device", "D", "Simulate another GPU: h100, a100, ... or a file from gpurr device --json",
       [&choice](const std::string& text) {
         choice.device = loadDevice(text);
         choice.deviceFile = deviceFileOf(text);
       }}};
  std::ranges::move(hardwareOptions(choice.hardware), std::back_inserter(options));
  return options;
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
