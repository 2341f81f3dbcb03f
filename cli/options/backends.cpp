#include "cli/options/backends.h"

#include <unistd.h>

#include "cli/output/terminal.h"
#include "gpu/device_file.h"
#include "replayer/simulator/simulator.h"
#include "support/process.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {
namespace {

RunOrigin parseBackend(const std::string& text) {
  for (const RunOrigin backend : {RunOrigin::hardware, RunOrigin::simulator}) {
    if (text == nameOf(backend)) return backend;
  }
  throw badInput("'{}' is not a backend", text).advising("hw or sim");
}

Mechanism parseMechanism(const std::string& text) {
  for (const Mechanism mechanism : {Mechanism::qmd, Mechanism::green}) {
    if (text == nameOf(mechanism)) return mechanism;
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

sim::Placement placementIf(bool wanted) { return wanted ? sim::Placement::keep : sim::Placement::omit; }

}  // namespace

std::vector<Syntax::Option> Backends::options() {
  return {{"--backend", "hw|sim", "Default: hw where it can, else sim",
           [this](const std::string& text) { chosen = parseBackend(text); }},
          {"--device", "D", "Simulate another GPU: h100, a100, ... or a file from gpurr device --json",
           [this](const std::string& text) {
             device_ = loadDevice(text);
             deviceFile_ = deviceFileOf(text);
           }},
          {"--repeat", "N", "Timed repetitions on hardware (default: 20)",
           [this](const std::string& text) { hardware.repetitions = parseRepetitions(text); }},
          {"--watchdog", "TIME", "Stop a hardware replay when one launch takes this long (default: 30s)",
           [this](const std::string& text) { hardware.watchdog = parseWatchdog(text); }},
          {"--mechanism", "qmd|green", "Masks in QMDs (default, where they work), or green contexts",
           [this](const std::string& text) { hardware.mechanism = parseMechanism(text); }}};
}

void Backends::requireWritable(const std::string& output) const { OutputFile::requireWritable(output, deviceFile_); }

std::vector<Run> Backends::replay(const Trace& trace, std::span<const PlanRequest> requests) {
  std::vector<Run> runs;
  if (ranOnHardware(std::array{Tenant{&trace}}, [&] { runs = replayOnHardware(trace, requests, hardware); }))
    return runs;
  for (const PlanRequest& request : requests) {
    runs.push_back(sim::simulate(makePlan(trace, deviceFor(trace), request), placementIf(withPlacement)));
  }
  return runs;
}

std::vector<TenantRuns> Backends::replaySideBySide(std::span<const Tenant> tenants) {
  std::vector<TenantRuns> runs;
  if (ranOnHardware(tenants, [&] { runs = replaySideBySideOnHardware(tenants, hardware); })) return runs;
  std::vector<Plan> plans;
  for (const Tenant& tenant : tenants) {
    plans.push_back(makePlan(*tenant.trace, deviceFor(*tenants.front().trace), tenant.request));
  }
  return sim::simulateSideBySide(plans, placementIf(withPlacement));
}

std::pair<Run, Run> Backends::replayInterleaved(const Trace& recorded, const Trace& renewed, const PlanRequest& request,
                                                std::span<const Tolerance> tolerances) {
  std::pair<Run, Run> runs;
  chosen = RunOrigin::hardware;
  ranOnHardware({}, [&] { runs = replayInterleavedOnHardware(recorded, renewed, request, tolerances, hardware); });
  return runs;
}

bool Backends::ranOnHardware(std::span<const Tenant> tenants, const std::function<void()>& replay) {
  if (device_ && chosen == RunOrigin::hardware) throw badInput("--device is for the simulator, not for --backend hw");
  if (device_ || chosen == RunOrigin::simulator) {
    if (hardware.mechanism || !hardware.withQmds)
      throw badInput("--mechanism and --no-qmd are for hardware, not for the simulator");
    return false;
  }
  const auto fallBack = [&](const Trace& trace, std::string_view why) {
    note(format("replaying {} in the simulator, since {}", trace.name, why));
    chosen = RunOrigin::simulator;
    return false;
  };
  const bool mayFallBack = !chosen && !hardware.mechanism && hardware.withQmds;
  for (const Tenant& tenant : tenants) {
    const std::optional<std::string> whyNot = mayFallBack ? whyNotReplayable(*tenant.trace) : std::nullopt;
    if (whyNot) return fallBack(*tenant.trace, *whyNot);
  }

  try {
    hardware.withPlacement = withPlacement;
    replay();
    chosen = RunOrigin::hardware;
    return true;
  } catch (const Error& error) {
    if (dynamic_cast<const AddressTaken*>(&error) != nullptr) startAgainWithAnotherLayout();
    if (!mayFallBack || error.kind() != ErrorKind::unavailable) throw;
    return fallBack(*tenants.front().trace, error.what());
  }
}

void tellNotes(const RunInfo& run, std::set<std::string>& told) {
  for (const std::string& line : textsOf(run.notes, asFlag)) {
    if (told.insert(line).second) note(line);
  }
}

}  // namespace gpurr::cli
