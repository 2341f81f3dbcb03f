#include "replayer/hardware/hardware.h"

#include <algorithm>

#include "driver/discovery.h"
#include "replayer/hardware/batch_runner.h"
#include "replayer/hardware/memory_image.h"
#include "replayer/hardware/verifier.h"
#include "support/text.h"

namespace gpurr {
namespace {

using Start = BatchRunner::Start;

// Makes passes over a whole plan.
class Replay {
 public:
  Replay(const Driver& driver, const Plan& plan, const AddressSpace& addresses, bool withQmds, Progress& progress)
      : trace_(plan.trace),
        progress_(progress),
        batches_(splitIntoBatches(plan)),
        code_(driver, trace_),
        issuer_(driver, addresses, code_),
        editor_(driver, plan.device, withQmds),
        runner_(driver, plan, issuer_, editor_, progress),
        staging_(allocatePinned(driver, std::ranges::max(batches_, {}, &Batch::stagingBytes).stagingBytes + 1)),
        memory_(driver, trace_, code_, progress) {}

  // Batches are laid end to end, so the time between them is not counted.
  Repetition pass(Start start, Verifier* verifier) {
    memory_.restoreWindowStart();
    Repetition times;
    for (const Batch& batch : batches_) {
      for (const OperationId id : batch.before) {
        if (const auto* allocate = trace_[id].as<Allocate>()) memory_.initialise(allocate->allocation);
        const auto* check = trace_[id].as<Check>();
        if (check != nullptr && verifier != nullptr) verifier->observe(id, memory_.digest(check->allocation));
      }
      forEachStaged(batch, &Copy::isUpload,
                    [&](OperationId id, MutableBytes staged) { trace_.blobs->read(trace_.hostBytes.at(id), staged); });
      const Nanoseconds base = times.total();
      const std::vector<Interval> intervals = runner_.run(batch, addressOf(staging_.get().data()), start);
      for (size_t index = 0; index < intervals.size(); ++index) {
        times.set(batch.steps[index].operation, {base + intervals[index].start, base + intervals[index].end});
      }
      if (verifier == nullptr) continue;
      forEachStaged(batch, &Copy::isDownload,
                    [&](OperationId id, MutableBytes staged) { verifier->observe(id, digestOf(staged)); });
    }
    return times;
  }

  void addNotes(std::vector<std::string>& notes) const {
    if (issuer_.hasPatchedArguments()) notes.emplace_back("arguments that point into module globals were patched");
    if (runner_.expiredHolds() > 0) {
      notes.push_back(format("the host was too slow to queue {} in time, so the times include gaps",
                             counted(runner_.expiredHolds(), "batch", "batches")));
    }
  }

 private:
  template <class Visit>
  void forEachStaged(const Batch& batch, bool (Copy::*isWanted)() const, const Visit& visit) {
    for (size_t index = 0; index < batch.steps.size(); ++index) {
      const OperationId id = batch.steps[index].operation;
      const auto* copy = trace_[id].template as<Copy>();
      if (copy == nullptr || !(copy->*isWanted)()) continue;
      progress_.pause();
      visit(id, staging_.get().subspan(batch.stagingOffsets[index], copy->extent.bytes()));
    }
  }

  const Trace& trace_;
  Progress& progress_;
  std::vector<Batch> batches_;
  LoadedCode code_;
  Issuer issuer_;
  QmdEditor editor_;
  BatchRunner runner_;
  Owned<MutableBytes> staging_;
  MemoryImage memory_;  // last, since it takes what GPU memory is left
};

void requireHostBytes(const Trace& trace) {
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* copy = operation.as<Copy>();
    if (copy == nullptr || !(copy->isUpload() || copy->isDownload())) return;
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

Run replayHere(const Trace& trace, const PlanRequest& request, uint32_t repetitions, Progress& progress) {
  const Driver driver;
  const Context context(driver, firstDevice(driver));
  std::vector<std::string> notes;
  const AddressSpace addresses(context, trace.allocations, notes);

  const Discovery discovery = discover(context);
  const Plan plan = makePlan(trace, discovery.device, request);
  requireMasksIfNeeded(plan, discovery);
  const bool withQmds = !discovery.qmdLayout.empty();
  if (!withQmds) notes.push_back("times come from events, which add to each kernel: " + discovery.whyNoPartitions);

  Replay replay(driver, plan, addresses, withQmds, progress);
  Verifier verifier(trace);
  Run run{plan.run};
  replay.pass(Start::atOnce, &verifier);
  replay.pass(Start::held, nullptr);  // hashing has let the GPU go idle
  while (run.repetitions.size() < repetitions) {
    run.repetitions.push_back(
        replay.pass(Start::held, run.repetitions.size() + 1 == repetitions ? &verifier : nullptr));
  }
  progress.setUp();

  replay.addNotes(notes);
  run.info.backend = Backend::hardware;
  run.info.driverVersion = discovery.driverVersion;
  run.info.memory = verifier.conclude(notes);
  run.info.notes.insert(run.info.notes.end(), notes.begin(), notes.end());
  return run;
}

}  // namespace

Run replayOnHardware(const Trace& trace, const PlanRequest& request, const HardwareOptions& options) {
  if (const auto why = whyNotReplayable(trace)) {
    throw badInput("{} cannot be replayed on hardware, since {}", trace.name, *why).advising("--backend sim");
  }
  requireHostBytes(trace);
  return supervise(trace, options.watchdog,
                   [&](Progress& progress) { return replayHere(trace, request, options.repetitions, progress); });
}

}  // namespace gpurr
