#include "replayer/hardware/hardware.h"

#include <deque>

#include "replayer/hardware/neighbours.h"
#include "replayer/hardware/verify/closeness.h"
#include "replayer/hardware/worker/supervisor.h"
#include "support/diagnostics.h"
#include "support/options.h"

namespace gpurr {
namespace {

using Replay = std::function<std::vector<Run>(const Machine& machine, std::span<Progress> progress)>;

// So that a short trace meets every part of a long one, within reason.
constexpr uint32_t kMostRoundsOfTheShorter = 100;

uint32_t repetitionsOf(const HardwareOptions& options) {
  return options.repetitions.value_or(options.withQmds ? kUsualRepetitions : 1);
}

// `watched` are the traces that get a Progress each.
std::vector<Run> onMachine(std::span<const Tenant> tenants, std::span<const Tenant> watched,
                           const HardwareOptions& options, const Replay& replay) {
  if (!options.withQmds && options.withPlacement)
    throw badInput(phrase("{} needs QMDs, so it cannot be used with {}", Option::placement, Option::noQmd));
  const auto attempt = [&](Mechanism mechanism) {
    return supervise(watched, options.watchdog, [&](std::span<Progress> progress) {
      // Streams that share one of the driver's channels wait for each other, and it has only eight by default.
      if (watched.size() > 1) setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
      const Machine machine(tenants, mechanism, options.withQmds);
      if (options.withPlacement && !machine.hasStamps())
        throw unavailable("blocks cannot be watched without this GPU's QMDs");
      return replay(machine, progress);
    });
  };
  try {
    return attempt(options.mechanism.value_or(Mechanism::qmd));
  } catch (const MasksUnavailable& why) {
    if (options.mechanism) throw why.within("QMDs cannot be masked").advising({Option::mechanism, "green"});
    std::vector<Run> runs = attempt(Mechanism::green);
    for (Run& run : runs) run.info.notes.push_back(diagnostics::usedGreenContexts(why.message()));
    return runs;
  }
}

std::vector<Run> oneAfterAnother(const Machine& machine, Progress& progress, const HardwareOptions& options) {
  LoadedTrace loaded(machine, machine.plans().front().trace, progress);
  std::vector<Run> runs;
  for (const Plan& plan : machine.plans()) {
    Measurement measurement(machine, plan, loaded, options);
    measurement.repeat(repetitionsOf(options));
    runs.push_back(measurement.conclude(options.searchesForNondeterminism));
    if (!options.withPlacement) continue;
    measurement.watchBlocks();
    measurement.addPlacement(runs.back());
  }
  return runs;
}

// Every tenant's run alone, and then every tenant's run beside the others.
std::vector<Run> sideBySide(const Machine& machine, std::span<Progress> progress, const HardwareOptions& options) {
  std::deque<LoadedTrace> loaded;
  std::deque<Measurement> measurements;
  std::vector<Run> runs;
  Nanoseconds longest{};
  for (const Plan& plan : machine.plans()) loaded.emplace_back(machine, plan.trace, progress[loaded.size()]);
  for (const Plan& plan : machine.plans()) {
    Measurement& measurement = measurements.emplace_back(machine, plan, loaded[measurements.size()], options);
    measurement.repeat(repetitionsOf(options));
    longest = std::max(longest, runs.emplace_back(measurement.conclude(options.searchesForNondeterminism)).meanTotal());
  }

  const auto besideTheOthers = [&](size_t tenant, const std::function<void()>& measure) {
    std::vector<Measurement*> others;
    for (Measurement& other : measurements) others.push_back(&other);
    std::erase(others, &measurements[tenant]);
    Neighbours neighbours(machine.driver(), others);
    measure();
    neighbours.stop();
  };
  const size_t tenants = measurements.size();
  for (size_t tenant = 0; tenant < tenants; ++tenant) {
    const auto rounds = static_cast<uint32_t>(
        std::min<int64_t>(kMostRoundsOfTheShorter, longest / std::max(Nanoseconds(1), runs[tenant].meanTotal())));
    besideTheOthers(tenant, [&] { measurements[tenant].repeat(std::max(1U, rounds) * repetitionsOf(options)); });
    runs.push_back(measurements[tenant].conclude(options.searchesForNondeterminism));
  }
  for (size_t tenant = 0; tenant < tenants && options.withPlacement; ++tenant) {
    measurements[tenant].watchBlocks();
    besideTheOthers(tenant, [&] { measurements[tenant].addPlacement(runs[tenants + tenant]); });
  }
  return runs;
}

// The two take turns at going first, so that neither a drift nor the caches favour one.
std::vector<Run> interleaved(const Machine& machine, Progress& progress, const HardwareOptions& options,
                             std::span<const Tolerance> tolerances) {
  const Plan& oldPlan = machine.plans().front();
  const Plan& newPlan = machine.plans().back();
  LoadedTrace oldCode(machine, oldPlan.trace, progress);
  LoadedTrace newCode(machine, newPlan.trace, progress, /*withTextures=*/false);
  std::array<Measurement, 2> both = {Measurement(machine, oldPlan, oldCode, options),
                                     Measurement(machine, newPlan, newCode, options)};
  auto& [before, after] = both;
  for (uint32_t left = repetitionsOf(options); left > 0; --left) {
    for (const uint32_t turn : {left, left + 1}) both[turn % 2].timeOnce(left == 1);
  }

  const Verifier& reference = before.settle();
  Verifier& judged = after.settle();
  const bool mayBeClose = !tolerances.empty() && !judged.isExact();
  judged.judgeBeside(reference,
                     mayBeClose ? findClose(oldPlan.trace, before, after, tolerances) : std::set<OperationId>());
  std::vector<Run> runs = {before.conclude(options.searchesForNondeterminism), after.conclude(false)};
  for (size_t side = 0; side < both.size() && options.withPlacement; ++side) {
    both[side].watchBlocks();
    both[side].addPlacement(runs[side]);
  }
  return runs;
}

}  // namespace

std::vector<Run> replayOnHardware(const Trace& trace, std::span<const PlanRequest> requests,
                                  const HardwareOptions& options) {
  requireReplayable(trace);
  std::vector<Tenant> tenants;
  for (const PlanRequest& request : requests) tenants.push_back({&trace, request});
  if (tenants.empty()) return {};
  return onMachine(tenants, std::span(tenants).first(1), options,
                   [&](const Machine& machine, std::span<Progress> progress) {
                     return oneAfterAnother(machine, progress.front(), options);
                   });
}

std::pair<Run, Run> replayInterleavedOnHardware(const Trace& recorded, const Trace& renewed, const PlanRequest& request,
                                                std::span<const Tolerance> tolerances, const HardwareOptions& options) {
  requireReplayable(recorded);
  const std::array tenants = {Tenant{&recorded, request}, Tenant{&renewed, request}};
  std::vector<Run> runs = onMachine(tenants, std::span(tenants).last(1), options,
                                    [&](const Machine& machine, std::span<Progress> progress) {
                                      return interleaved(machine, progress.front(), options, tolerances);
                                    });
  return {std::move(runs.front()), std::move(runs.back())};
}

std::vector<TenantRuns> replaySideBySideOnHardware(std::span<const Tenant> tenants, const HardwareOptions& options) {
  for (const Tenant& tenant : tenants) requireReplayable(*tenant.trace);
  requireApart(tenants);
  std::vector<Run> runs = onMachine(
      tenants, tenants, options,
      [&](const Machine& machine, std::span<Progress> progress) { return sideBySide(machine, progress, options); });
  std::vector<TenantRuns> paired;
  for (size_t tenant = 0; tenant < tenants.size(); ++tenant)
    paired.push_back({std::move(runs[tenant]), std::move(runs[tenants.size() + tenant])});
  return paired;
}

}  // namespace gpurr
