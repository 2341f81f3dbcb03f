#include "replayer/hardware/hardware.h"

#include <algorithm>

#include "driver/discovery.h"
#include "replayer/hardware/passes.h"

namespace gpurr {
namespace {

using Start = Passes::Start;

// A kernel that is not deterministic may well give the same bytes twice.
constexpr int kPassesBeforeBlamingTheReplay = 4;

Verification conclude(Passes& passes, Verifier& verifier, const Plan& plan, bool search,
                      std::vector<std::string>& notes) {
  std::vector<std::string> unwanted;
  for (int pass = 0; pass < kPassesBeforeBlamingTheReplay && verifier.conclude(unwanted).differs(); ++pass) {
    passes.run(pass % 2 == 0 ? Start::held : Start::atOnce, &verifier);
  }
  const Verification verification = verifier.conclude(notes);
  if (search && verification.varying() > 0) {
    const std::optional<StepId> step = passes.findNondeterministicStep();
    notes.push_back(step ? describeWork(plan.trace, plan[*step].operation) +
                               " is the first found to differ from run to run"
                         : "no single launch was caught differing from run to run");
  }
  return verification;
}

void requireHostBytes(const Trace& trace) {
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* copy = operation.as<Copy>();
    if (copy == nullptr || !copy->involvesHost()) return;
    const auto bytes = trace.hostBytes.find(id);
    if (bytes == trace.hostBytes.end() || bytes->second.size != copy->extent.bytes()) {
      throw badInput("{} lacks the bytes of {}", trace.name, describeWork(trace, id));
    }
  });
}

void requireMasksIfNeeded(const Plan& plan, const Discovery& discovery) {
  if (discovery.whyNoPartitions.empty() || std::ranges::all_of(plan.partitions, &Partition::isWhole)) return;
  throw unavailable("this GPU cannot be partitioned: {}", discovery.whyNoPartitions).advising("--backend sim");
}

Run replayHere(const Trace& trace, const PlanRequest& request, const HardwareOptions& options, Progress& progress) {
  const Driver driver;
  const Context context(driver, firstDevice(driver));
  std::vector<std::string> notes;
  const AddressSpace addresses(context, trace.allocations, notes);

  const Discovery discovery = discover(context);
  const Plan plan = makePlan(trace, discovery.device, request);
  requireMasksIfNeeded(plan, discovery);
  const bool withQmds = !discovery.qmdLayout.empty();
  if (!withQmds) notes.push_back("times come from events, which add to each kernel: " + discovery.whyNoPartitions);

  for (const Limit& limit : trace.limits) driver.ctxSetLimit(static_cast<CUlimit>(limit.id), limit.value);
  Passes passes(driver, plan, addresses, withQmds, progress);
  Verifier verifier(trace);
  Run run{plan.run};
  passes.run(Start::atOnce, &verifier);
  passes.run(Start::held);  // hashing has let the GPU go idle
  while (run.repetitions.size() < options.repetitions.value_or(5)) {
    run.repetitions.push_back(
        passes.run(Start::held, run.repetitions.size() + 1 == options.repetitions.value_or(5) ? &verifier : nullptr));
  }
  passes.addNotes(notes);
  run.qmds = passes.qmds();
  run.info.backend = Backend::hardware;
  run.info.driverVersion = discovery.driverVersion;
  run.info.memory = conclude(passes, verifier, plan, options.searchesForNondeterminism, notes);
  progress.setUp();
  run.info.notes.insert(run.info.notes.end(), notes.begin(), notes.end());
  return run;
}

}  // namespace

std::vector<Run> replayOnHardware(const Trace& trace, std::span<const PlanRequest> requests,
                                  const HardwareOptions& options) {
  requireReplayable(trace);
  requireHostBytes(trace);
  std::vector<Run> runs;
  for (const PlanRequest& request : requests) {
    runs.push_back(supervise(trace, options.watchdog,
                             [&](Progress& progress) { return replayHere(trace, request, options, progress); }));
  }
  return runs;
}

std::vector<TenantRuns> replaySideBySideOnHardware(std::span<const Tenant> /*tenants*/,
                                                   const HardwareOptions& /*options*/) {
  throw unavailable("the hardware backend replays one trace at a time");
}

}  // namespace gpurr
