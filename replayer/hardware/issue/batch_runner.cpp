#include "replayer/hardware/issue/batch_runner.h"

#include "driver/fault.h"
#include "replayer/hardware/issue/graph_chains.h"
#include "replayer/hardware/issue/suspects.h"
#include "traces/model/recorded_times.h"

namespace gpurr::inline replayer {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A hundred times what queueing a batch takes.
constexpr Nanoseconds kHoldPatience = 250ms;
// Each node of an uploaded graph takes some kilobytes.
constexpr uint64_t kMostStepsInGraphs = 200'000;

// The GPU makes the QMDs of such launches itself, so they would run outside the partition unnoticed.
void requireMaskable(const Step& step, const Plan& plan, const Machine& machine, const LoadedCode& code) {
  const auto* launch = plan.trace[step.operation].as<Launch>();
  const Partition* mask = machine.maskOf(plan[step.partition]);
  if (launch == nullptr || mask == nullptr || mask->isWhole() || !code.launchesKernels(launch->function)) return;
  throw finding("{} may launch kernels itself (dynamic parallelism), and gpurr cannot mask those",
                describeWork(plan.trace, step.operation))
      .advising("the whole GPU for that kernel");
}

}  // namespace

BatchRunner::BatchRunner(const Machine& machine, const Plan& plan, LoadedTrace& loaded)
    : machine_(machine),
      driver_(machine.driver()),
      plan_(plan),
      issuer_(loaded.issuer),
      code_(loaded.code),
      textures_(*loaded.textures),
      progress_(loaded.progress),
      isAwaited_(plan.steps.size()),
      programs_(plan.steps.size()),
      conditionGraphs_(driver_, machine.device(), issuer_),
      standIns_(driver_, plan, loaded),
      markers_(driver_),
      gate_(allocatePinned<GateFlags>(driver_, 1)) {
  gate_.get().front() = {};
  issuer_.setLaunchPriorities(!machine.ranksTraces());
  for (const Step& step : plan.steps) {
    for (const StepId earlier : step.after) isAwaited_[number(earlier)] = true;
    requireMaskable(step, plan, machine, code_);
    // The plan has spelt out what the legacy stream implies, so all can be plain streams.
    const StreamId recorded = plan.trace[step.operation].stream;
    CUgreenCtx green = machine.greenContextOf(plan[step.partition]);
    const auto [entry, isNew] = streams_.try_emplace({recorded, green});
    if (isNew) entry->second = machine.createStream(green, plan.priorities[number(recorded)]);
    streamOfStep_.push_back(entry->second.get());
  }
}

std::vector<Interval> BatchRunner::run(const Batch& batch, DeviceAddress staging, const Manner& manner) {
  if (batch.steps.empty()) return {};
  if (watcher_) watcher_->begin(batch);
  prepare(batch);
  size_t issued = 0;
  size_t begun = 0;  // a fault can surface before the call that issues its launch has returned
  try {
    const QmdInterception editing([this](std::byte* qmd) { editQmd(qmd, edits_, machine_.device(), outcome_); });
    begin(batch, manner);
    const Clock::time_point began = Clock::now();
    while (issued < batch.steps.size()) {
      if (manner.pacer != nullptr) awaitTurn(batch, issued, *manner.pacer);
      begun = issued + 1;
      issued += issue(batch, issued, staging, manner.usesGraphs);
      if (manner.pacer != nullptr) arrivals_.resize(issued, manner.pacer->sinceResumed() - kEmptyKernel);
      if (!manner.isHeld) noteProgress(batch, issued);
      if (manner.spacing > 0ns)
        await(batch, issued,
              [&, until = Clock::now() + manner.spacing] { return completed_ == issued || Clock::now() > until; });
    }
    if (manner.isHeld) issuing_ = {issuing_.first + (Clock::now() - began), issuing_.second + issued};
    std::atomic_ref(gate_.get().front().opened).store(ticket_, std::memory_order_release);
    await(batch, issued, [&] { return completed_ == issued && markers_.isComplete(Markers::kStart); });
    for (CUstream stream : streamsInBatch_) driver_.streamSynchronize(stream);
  } catch (const DriverError& error) {
    if (!isKernelFault(error.result())) throw;
    reportFault(batch, std::max(begun, issued), error.result());
  }
  progress_.pause();
  if (gate_.get().front().expired == ticket_) ++expiredHolds_;
  std::vector<Interval> intervals = intervalsOf(batch);
  if (watcher_) watcher_->collect(batch, intervals, markers_.startOnGpuClock());
  return intervals;
}

void BatchRunner::uploadGraphs(std::span<const Batch> batches) {
  graphs_.clear();
  stepsInGraphs_ = 0;
  if (!machine_.hasTimestamps()) return;
  for (const Batch& batch : batches) {
    for (const Chain& chain : batch.isTimed ? findChains(plan_, batch, isAwaited_, code_) : std::vector<Chain>()) {
      if (stepsInGraphs_ + chain.count > kMostStepsInGraphs) return;
      bool isAsAsked = true;
      const auto edit = [&](size_t node, std::byte* qmd) {
        QmdOutcome outcome;
        editQmd(qmd, editsFor(batch, chain.first + node), machine_.device(), outcome);
        isAsAsked = isAsAsked && outcome.isTimestamped && !outcome.refusal;
      };
      auto executable = uploadChain(driver_, issuer_, plan_.trace, batch.steps.subspan(chain.first, chain.count),
                                    standIns_, streamOf(batch, chain.first), edit);
      if (!executable || !isAsAsked) continue;
      graphs_[static_cast<StepId>(number(batch.first) + chain.first)] = {std::move(*executable), chain.count};
      stepsInGraphs_ += chain.count;
    }
  }
}

BlockWatcher& BatchRunner::watchBlocks(std::span<const Batch> batches) {
  BlockWatcher& watcher = watcher_.emplace(driver_, plan_, batches, programs_);
  uploadGraphs(batches);
  return watcher;
}

QmdEdits BatchRunner::editsFor(const Batch& batch, size_t index) const {
  const Step& step = batch.steps[index];
  QmdEdits edits{machine_.maskOf(plan_[step.partition]), markers_.timestampOf(index)};
  // One kernel plays every stand-in or launch of a scenario, and only the QMD can make it take as many registers.
  if (const auto* launch = plan_.trace[step.operation].as<Launch>();
      launch != nullptr && (launch->blockTime > 0ns || code_.waitsForPeers(launch->function))) {
    edits.leastRegisters = plan_.trace[launch->function].attribute(FunctionAttribute::registers);
  }
  if (watcher_) watcher_->addDetour(batch, index, edits);
  return edits;
}

// What cannot be done once the GPU is held.
void BatchRunner::prepare(const Batch& batch) {
  if (attributeOf(plan_.trace[batch.steps.front().operation], kAfterPersistingL2Reset) != nullptr)
    driver_.ctxResetPersistingL2.attempt();  // a GPU that has no such lines refuses
  textures_.bind(batch.texturesInForce);
  standIns_.prepare(batch);
  inConditionGraphs_.clear();
  conditionGraphs_.makeRoom();
  for (size_t index = 0; index < batch.steps.size(); ++index) {
    const OperationId id = batch.steps[index].operation;
    if (!needsConditions(plan_.trace[id], code_)) continue;
    try {
      inConditionGraphs_[index] =
          &conditionGraphs_.prepare(plan_.trace[id], index, editsFor(batch, index), streamOf(batch, index));
    } catch (const Error& error) {
      throw error.within(describeWork(plan_.trace, id));
    }
  }
}

void BatchRunner::begin(const Batch& batch, const Manner& manner) {
  markers_.clear();
  arrivals_.clear();
  completed_ = 0;
  ++ticket_;
  progress_.awaiting(batch.steps.front().operation);

  // In the partition, so that it takes no SM from a neighbour.
  CUstream first = streamOf(batch, 0);
  edits_ = {machine_.maskOf(plan_[batch.steps.front().partition]), markers_.timestampOf(Markers::kStart)};
  outcome_ = {};
  if (manner.isHeld) {
    machine_.kernels().launchGate(first, gate_.get().data(), ticket_, kHoldPatience);
  } else if (machine_.hasTimestamps()) {
    machine_.kernels().launchEmpty(first);
  }
  if (manner.pacer != nullptr) manner.pacer->resume(manner.passTime);
  markers_.mark(Markers::kStart, first, outcome_.isTimestamped, true);

  streamsInBatch_ = {first};
  for (size_t index = 0; index < batch.steps.size(); ++index) {
    if (std::ranges::count(streamsInBatch_, streamOf(batch, index)) > 0) continue;
    driver_.streamWaitEvent(streamsInBatch_.emplace_back(streamOf(batch, index)), markers_.eventOf(Markers::kStart), 0);
  }
}

void BatchRunner::awaitTurn(const Batch& batch, size_t index, Pacer& pacer) {
  const Pacing& pacing = plan_.pacing[number(batch.first) + index];
  for (const StepId earlier : pacing.waitedFor) {
    if (earlier >= batch.first)
      await(batch, index, [&] { return markers_.isComplete(number(earlier) - number(batch.first)); });
  }
  pacer.awaitTurn(pacing, progress_);
  progress_.awaiting(batch.steps[completed_].operation);
}

// Returns how many steps that was.
size_t BatchRunner::issue(const Batch& batch, size_t index, DeviceAddress staging, bool usesGraphs) {
  CUstream stream = streamOf(batch, index);
  for (const StepId earlier : batch.steps[index].after) {
    if (earlier >= batch.first)
      driver_.streamWaitEvent(stream, markers_.eventOf(number(earlier) - number(batch.first)), 0);
  }
  const size_t step = number(batch.first) + index;
  const auto graph = usesGraphs ? graphs_.find(static_cast<StepId>(step)) : graphs_.end();
  if (graph == graphs_.end()) {
    issueAlone(batch, index, staging);
    markers_.mark(index, stream, outcome_.isTimestamped, isAwaited_[step]);
    return 1;
  }
  edits_ = {};
  driver_.graphLaunch(graph->second.executable.get(), stream);
  for (size_t node = 0; node < graph->second.steps; ++node)
    markers_.mark(index + node, stream, true, isAwaited_[step + node]);
  return graph->second.steps;
}

void BatchRunner::issueAlone(const Batch& batch, size_t index, DeviceAddress staging) {
  const OperationId id = batch.steps[index].operation;
  edits_ = editsFor(batch, index);
  outcome_.qmd.clear();
  outcome_.isTimestamped = false;
  try {
    if (const auto graph = inConditionGraphs_.find(index); graph != inConditionGraphs_.end()) {
      outcome_ = conditionGraphs_.launch(*graph->second);
    } else {
      issuer_.issue(plan_.trace[id], streamOf(batch, index),
                    standIns_.scriptOf(id).value_or(staging + batch.stagingOffsets[index]));
    }
  } catch (const DriverError& error) {
    if (isKernelFault(error.result())) throw;
    throw finding("the driver refuses {}: {}", describeWork(plan_.trace, id), error.what());
  } catch (const Error& error) {
    throw error.within(describeWork(plan_.trace, id));
  }
  if (outcome_.refusal) {
    throw finding("with the driver's own mask, {} {}", describeWork(plan_.trace, id), *outcome_.refusal)
        .advising("a partition of whole GPCs");
  }
  if (plan_.trace[id].as<Launch>() != nullptr && programs_[number(batch.first) + index] == 0) learnFrom(batch, index);
}

void BatchRunner::learnFrom(const Batch& batch, size_t index) {
  const OperationId id = batch.steps[index].operation;
  if (const QmdLayout* layout = QmdLayout::of(outcome_.qmd)) {
    programs_[number(batch.first) + index] = layout->decode(outcome_.qmd).programAddress;
    if (plan_.trace[id].qmds.empty()) qmds_[id] = outcome_.qmd;
  } else if (edits_.partition != nullptr && !edits_.partition->isWhole()) {
    throw unavailable("the driver showed no QMD to mask for {}", describeWork(plan_.trace, id));
  }
}

void BatchRunner::noteProgress(const Batch& batch, size_t issued) {
  const size_t before = completed_;
  while (completed_ < issued && markers_.isComplete(completed_)) ++completed_;
  if (completed_ != before) progress_.awaiting(batch.steps[std::min(completed_, batch.steps.size() - 1)].operation);
}

// Polls, since a call that blocks would leave the watchdog without the name of what it blocks on. Only the driver
// knows of a fault, but asking it all the time would slow down a neighbour's launches.
void BatchRunner::await(const Batch& batch, size_t issued, const std::function<bool()>& isOver) {
  constexpr Nanoseconds kBetweenQueries = 200us;
  constexpr Nanoseconds kLongWait = 50ms;
  const Clock::time_point began = Clock::now();
  for (Clock::time_point nextQuery = began; !isOver(); noteProgress(batch, issued)) {
    if (Clock::now() < nextQuery) continue;
    if (nextQuery - began > kLongWait) std::this_thread::sleep_for(kBetweenQueries);
    for (CUstream stream : streamsInBatch_) {
      if (const CUresult result = driver_.streamQuery.attempt(stream); result != CUDA_ERROR_NOT_READY)
        driver_.check(result, "cuStreamQuery");
    }
    nextQuery = Clock::now() + (nextQuery - began > kLongWait ? 0ns : kBetweenQueries);
  }
}

void BatchRunner::reportFault(const Batch& batch, size_t issued, CUresult fault) const {
  std::vector<Fault::Suspect> suspects = suspectsAmong(plan_, batch, markers_, completed_, issued);
  if (!suspects.empty()) throw KernelFault({plan_.trace.name, driver_.nameOf(fault), std::move(suspects)});
  throw finding("the GPU faulted with {} while running {}", driver_.nameOf(fault),
                describeWork(plan_.trace, batch.steps[std::min(completed_, batch.steps.size() - 1)].operation));
}

// Only ends are measured. A step starts when the last thing that it waits for has ended, or when it arrives.
std::vector<Interval> BatchRunner::intervalsOf(const Batch& batch) const {
  std::vector<Interval> intervals;
  std::map<CUstream, Nanoseconds> streamFree;
  for (size_t index = 0; index < batch.steps.size(); ++index) {
    Nanoseconds& free = streamFree[streamOf(batch, index)];
    const Nanoseconds end = markers_.endOf(index);
    Nanoseconds start = arrivals_.empty() ? free : std::max(free, std::min(arrivals_[index], end - kEmptyKernel));
    for (const StepId earlier : batch.steps[index].after) {
      if (earlier >= batch.first) start = std::max(start, intervals[number(earlier) - number(batch.first)].end);
    }
    free = std::max(start, end);
    intervals.push_back({start, free});
  }
  return intervals;
}

}  // namespace gpurr::inline replayer
