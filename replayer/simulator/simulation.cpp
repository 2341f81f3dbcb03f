#include "replayer/simulator/simulation.h"

#include <cmath>

#include "replayer/deadlock.h"
#include "replayer/simulator/deadlock.h"
#include "support/interruption.h"

namespace gpurr::sim {
namespace {

constexpr SimTime kLatest = 0x1p61;
// Traces on SMs of their own each lose about this much at every launch. On shared SMs, waiting for room hides it.
constexpr SimTime kGapBesideOthers = 1600;
// A trace is starved after this many rounds without progress. In a round, every trace that can move makes a pass.
constexpr uint32_t kRoundsToStarve = 16;

}  // namespace

Simulation::Workload::Workload(const Entrant& one)
    : entrant(one), queue(one.plan, one.costs), began(one.plan.steps.size()), run{one.costs.run} {
  for (const Partition& partition : one.plan.partitions) territories.emplace_back(partition, one.plan.device.topology);
  queue.restart(0);
}

Simulation::Simulation(std::span<const Entrant> entrants)
    : workloads_(entrants.begin(), entrants.end()), scheduler_(entrants.front().plan.device.profile, entrants.size()) {}

std::vector<Run> Simulation::run(uint64_t passes) && {
  const auto isUnfinished = [&](const Workload& workload) { return workload.passes < passes; };
  for (handleInstant(); std::ranges::any_of(workloads_, isUnfinished); handleInstant()) {
    if (std::exchange(anyPassEnded_, false)) checkForStarvation();
    const std::optional<SimTime> next = nextEvent();
    if (!next)
      reportDeadlock(static_cast<uint32_t>(std::ranges::find_if(workloads_, isUnfinished) - workloads_.begin()));
    if (!(*next < kLatest)) throw badInput("the simulation would last for decades");
    scheduler_.advanceTo(*next);
  }
  std::vector<Run> runs;
  for (Workload& workload : workloads_) runs.push_back(std::move(workload.run));
  return runs;
}

void Simulation::advanceTo(SimTime time) {
  scheduler_.advanceTo(time);
  handleInstant();
}

std::optional<SimTime> Simulation::nextEvent() const {
  std::optional<SimTime> next = scheduler_.nextEvent();
  const auto consider = [&](SimTime time) { next = std::min(next.value_or(time), time); };
  if (!timers_.empty()) consider(timers_.top().time);
  for (const Workload& workload : workloads_) {
    if (workload.nextIssue) consider(*workload.nextIssue);
  }
  return next;
}

// Everything that happens at one instant is seen by the scheduler together.
void Simulation::handleInstant() {
  std::vector<BlockScheduler::Notice>& notices = scheduler_.notices();
  do {
    for (const auto& [of, job, timeOnSms] : notices) {
      if (of == BlockScheduler::Notice::Of::end) end(job);
      if (of == BlockScheduler::Notice::Of::dispatch) noteDispatched(job);
    }
    notices.clear();
    for (uint32_t tenant = 0; tenant < workloads_.size(); ++tenant) feed(tenant);
    while (!timers_.empty() && timers_.top().time <= scheduler_.now()) {
      const Timer timer = timers_.top();
      timers_.pop();
      expire(timer);
      feed(timer.job.tenant);
    }
    scheduler_.settle();
  } while (!notices.empty());
}

void Simulation::feed(uint32_t tenant) {
  Workload& workload = workloads_[tenant];
  workload.nextIssue = workload.queue.issue(scheduler_.now());
  for (const StepId step : workload.queue.ready()) begin({tenant, step});
  workload.queue.ready().clear();
}

void Simulation::begin(Job job) {
  Workload& workload = workloads_[job.tenant];
  const Cost& cost = workload.entrant.costs.byStep[number(job.step)];
  const SimTime now = workload.began[number(job.step)] = scheduler_.now();
  SimTime due = now + cost.latency;
  // A measured time includes the gap before the kernel. A scenario's kernel has that gap only right after other work.
  if (cost.hasFixedBlocks) due = std::max(now, workload.queue.precededAt(job.step) + cost.latency);
  if (cost.grid.blocks > 0) {
    workload.latestSms = &workload.territories[number(workload.entrant.plan[job.step].partition)].set;
    if (!cost.hasFixedBlocks && isAnyOtherBusyElsewhere(workload)) due += kGapBesideOthers;
  }
  if (cost.engine != CopyEngine::none) {
    SimTime& freeAt = engineFreeAt_[number(cost.engine)];
    due = freeAt = std::max(now, freeAt) + cost.latency;
  }
  timers_.push({due, timersEverSet_++, job});
  ++workload.timersSet;
  ++workload.stepsUnderWay;
}

void Simulation::noteDispatched(Job job) {
  Workload& workload = workloads_[job.tenant];
  if (workload.queue.holdsUpChannel(job.step)) workload.queue.noteDispatched(job.step);
  if (workload.entrant.costs.byStep[number(job.step)].isAwaited) arrivals_.push_back(job.step);
}

void Simulation::expire(const Timer& timer) {
  const Job job = timer.job;
  if (timer.isRelease) {
    scheduler_.withdraw(job);
    return end(job);
  }
  Workload& workload = workloads_[job.tenant];
  --workload.timersSet;
  const Plan& plan = workload.entrant.plan;
  const Cost& cost = workload.entrant.costs.byStep[number(job.step)];
  if (cost.grid.blocks == 0) return end(job);

  const Step& step = plan[job.step];
  const Operation& operation = plan.trace[step.operation];
  const bool isPlaced = workload.entrant.placedPass == workload.passes && operation.isLaunch() && !cost.awaitsPeers;
  scheduler_.submit({.job = job,
                     .cost = &cost,
                     .territory = &workload.territories[number(step.partition)],
                     .priority = plan.priorities[number(operation.stream)],
                     .reportsDispatch = cost.isAwaited || workload.queue.holdsUpChannel(job.step),
                     .placement = isPlaced ? &workload.run.placement[step.operation] : nullptr,
                     .began = workload.began[number(job.step)]});
}

void Simulation::end(Job job) {
  Workload& workload = workloads_[job.tenant];
  const Step& step = workload.entrant.plan[job.step];
  const auto inPass = [&](SimTime time) { return Nanoseconds(std::llround(time - workload.passStart)); };
  if (step.isTimed) workload.total = inPass(scheduler_.now());
  if (step.isTimed && workload.passes % workload.entrant.keepsEvery == 0) {
    workload.times.set(step.operation, {inPass(workload.began[number(job.step)]), inPass(scheduler_.now())});
  }
  --workload.stepsUnderWay;
  interruptionPoint();
  workload.queue.noteEnded(job.step, scheduler_.now());
  if (workload.queue.isPassOver()) endPass(workload);
}

void Simulation::endPass(Workload& workload) {
  if (workload.entrant.keepsEvery > 1) workload.run.allTotals.push_back(std::exchange(workload.total, {}));
  if (workload.passes++ % workload.entrant.keepsEvery == 0) {
    workload.run.repetitions.push_back(std::exchange(workload.times, {}));
  }
  if (workloads_.size() == 1) return;
  workload.passStart = scheduler_.now();
  workload.queue.restart(scheduler_.now());
  anyPassEnded_ = true;
}

bool Simulation::isAnyOtherBusyElsewhere(const Workload& workload) const {
  return std::ranges::any_of(workloads_, [&](const Workload& other) {
    return other.stepsUnderWay > 0 && other.latestSms != nullptr && !other.latestSms->meets(*workload.latestSms);
  });
}

bool Simulation::isStalled(uint32_t tenant) const {
  const auto moves = [&](const RunningKernel& kernel) {
    return kernel.submission().job.tenant == tenant && kernel.isMoving();
  };
  const Workload& workload = workloads_[tenant];
  return workload.timersSet == 0 && !workload.nextIssue && std::ranges::none_of(scheduler_.kernels(), moves);
}

// Other traces loop and keep producing events, so a stuck trace has to be looked for.
void Simulation::checkForStarvation() {
  for (uint32_t tenant = 0; tenant < workloads_.size(); ++tenant) {
    if (workloads_[tenant].passes == workloads_[tenant].passesAtRound && !isStalled(tenant)) return;
  }
  for (uint32_t tenant = 0; tenant < workloads_.size(); ++tenant) {
    Workload& workload = workloads_[tenant];
    const uint64_t activity = scheduler_.activityOf(tenant) + workload.passes;
    workload.idleRounds = std::exchange(workload.activityAtRound, activity) == activity ? workload.idleRounds + 1 : 0;
    workload.passesAtRound = workload.passes;
    if (workload.idleRounds == kRoundsToStarve) reportDeadlock(tenant);
  }
}

void Simulation::reportDeadlock(uint32_t tenant) const {
  std::vector<const Plan*> plans;
  for (const Workload& workload : workloads_) plans.push_back(&workload.entrant.plan);
  for (const RunningKernel& kernel : scheduler_.kernels()) {
    if (kernel.submission().job.tenant == tenant) throw PredictedDeadlock(deadlockOf(kernel, scheduler_, plans));
  }
  const Plan& plan = *plans[tenant];
  const auto blocked = workloads_[tenant].queue.firstBlocked();
  if (!blocked) throw bug("the simulation of {} stopped for no known reason", plan.trace.name);
  throw PredictedDeadlock(finding("deadlock: {} waits for ever for the end of {}, which never starts",
                                  describeWork(plan.trace, plan[blocked->first].operation),
                                  describeWork(plan.trace, plan[blocked->second].operation)));
}

}  // namespace gpurr::sim
