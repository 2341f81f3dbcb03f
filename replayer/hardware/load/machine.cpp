#include "replayer/hardware/load/machine.h"

#include <set>

#include "replayer/hardware/issue/qmd_editor.h"
#include "replayer/plan/priorities.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

std::vector<Allocation> allocationsOf(std::span<const Tenant> tenants, std::span<const Displacement> displacements) {
  std::vector<Allocation> all;
  for (size_t member = 0; member < tenants.size(); ++member) {
    for (const Allocation& allocation : tenants[member].trace->allocations)
      all.push_back({allocation.kind, displacements[member].of(allocation.range)});
  }
  return all;
}

// Several traces share one context, so each limit gets the largest value that any of them set.
void setLimits(const Driver& driver, std::span<const Tenant> tenants) {
  std::map<uint32_t, uint64_t> most;
  for (const Tenant& tenant : tenants) {
    std::map<uint32_t, uint64_t> last;
    for (const Limit& limit : tenant.trace->limits) last[limit.id] = limit.value;
    for (const auto& [id, value] : last) most[id] = std::max(most[id], value);
  }
  for (const auto& [id, value] : most) driver.ctxSetLimit(static_cast<CUlimit>(id), value);
}

// Each green context has streams of its own, so a recorded stream that changes partition must wait for itself.
void orderAcrossPartitions(Plan& plan) {
  std::map<StreamId, StepId> last;
  for (uint32_t index = 0; index < plan.steps.size(); ++index) {
    Step& step = plan.steps[index];
    const auto [entry, isFirst] = last.try_emplace(plan.trace[step.operation].stream, StepId{index});
    if (!isFirst && plan[entry->second].partition != step.partition) step.after.push_back(entry->second);
    entry->second = StepId{index};
  }
}

// While it exists, the watchdog expects the GPU to answer.
class Probing : Immovable {
 public:
  explicit Probing(Progress& progress) : progress_(progress) { progress_.startUp(); }
  ~Probing() { progress_.pause(); }

 private:
  Progress& progress_;
};

}  // namespace

Machine::Machine(std::span<const Tenant> tenants, std::span<const Displacement> displacements,
                 const HardwareOptions& options, Progress& progress)
    : progress_(progress),
      withQmds_(options.withQmds),
      addresses_(context_, allocationsOf(tenants, displacements), notes_),
      found_(discoverWithoutQmds(context_, "the QMD callback was left to other tools")) {
  setLimits(driver_, tenants);
  if (options.mechanism == Mechanism::green) {
    greens_.emplace(context_,
                    [this](CUgreenCtx green) { return Partition("", probe(green, nullptr), device().topology).sms(); });
  } else {
    subscribe();
  }

  // Spellings such as gpc:1 still mean something where the trace knows this model of GPU.
  const Device& recorded = tenants.front().trace->device;
  if (!device().topology.measured() && recorded.profile.isSameModelAs(device().profile))
    found_.device.topology = recorded.topology;
}

void Machine::subscribe() {
  if (!withQmds_ || std::exchange(hasSubscribed_, true)) return;
  const Probing probing(progress_);
  try {
    found_ = discover(context_, subscription_.emplace(driver_));
  } catch (const Error& error) {
    found_.whyNoPartitions = error.what();
  }
}

std::vector<Plan> Machine::plan(std::span<const Tenant> tenants) {
  ranksTraces_ = std::ranges::any_of(
      tenants, [&](const Tenant& one) { return one.request.priority != tenants.front().request.priority; });
  if (greens_) greens_->beginSetting();
  std::vector<Plan> plans;
  for (const Tenant& tenant : tenants) plans.push_back(makePlanFor(tenant));
  if (std::ranges::any_of(tenants, [](const Tenant& tenant) { return tenant.request.priority != 0; }))
    fitPriorities(plans, tenants, priorityLevels());
  return plans;
}

void Machine::finishPlanning() {
  const Device planned = device();
  subscribe();
  found_.device = planned;
}

Plan Machine::makePlanFor(const Tenant& tenant) {
  Notes notes;
  Plan plan = makePlan(*tenant.trace, device(), tenant.request, [&](const Partition& asked) {
    if (greens_) return Partition(asked.name(), greens_->grant(asked, notes), device().topology);
    if (!found_.whyNoPartitions.empty()) throw MasksUnavailable(found_.whyNoPartitions);
    return asked;
  });
  addNew(plan.run.notes, notes);
  if (greens_) orderAcrossPartitions(plan);
  return plan;
}

uint32_t Machine::priorityLevels() const {
  int least = 0;
  int greatest = 0;
  driver_.ctxGetStreamPriorityRange(&least, &greatest);
  return static_cast<uint32_t>(least - greatest + 1);
}

CUgreenCtx Machine::greenContextOf(const Partition& partition) const {
  return greens_ ? greens_->contextOf(partition) : nullptr;
}

Owned<CUstream> Machine::createStream(CUgreenCtx green, int priority) const {
  return greens_ && green != nullptr ? greens_->createStream(green, priority) : gpurr::createStream(driver_, priority);
}

std::vector<SmId> Machine::probe(CUgreenCtx green, const Partition* mask) const {
  const Probing probing(progress_);
  const BuiltinKernels::Spread spread{4 * device().profile.smCount(), 1024};
  const auto smOfBlock = allocatePinned<uint32_t>(driver_, spread.blocks);
  const Owned<CUstream> stream = createStream(green, 0);
  QmdOutcome outcome;
  const QmdInterception masking([&](std::byte* qmd) { editQmd(qmd, {mask}, device(), outcome); });
  kernels_.launchLocate(stream.get(), spread, smOfBlock.get().data());
  driver_.streamSynchronize(stream.get());

  std::set<SmId> seen;
  for (const uint32_t sm : smOfBlock.get()) {
    if (sm >= device().profile.smCount()) throw unavailable("this GPU's SM ids have gaps");
    seen.insert(static_cast<SmId>(sm));
  }
  return {seen.begin(), seen.end()};
}

RunInfo Machine::describe(const Plan& plan) const {
  RunInfo info = plan.run;
  info.origin = RunOrigin::hardware;
  info.statedTraits = {.isMeasured = true, .ranCode = true};
  info.driverVersion = found_.driverVersion;
  info.conditions.mechanism = nameOf(greens_ ? Mechanism::green : Mechanism::qmd);
  info.conditions.sharing = found_.sharing;
  info.conditions.driverRelease = monitor_.driverRelease();
  addNew(info.notes, notes_);
  if (hasTimestamps()) {
    const Probing probing(progress_);
    info.conditions.emptyLaunch = kernels_.timeEmptyLaunch();
  } else {
    info.notes.push_back(diagnostics::timedByEvents(
        seesQmds() ? "QMDs of layout " + found_.qmdLayout + " cannot carry a timestamp" : found_.whyNoPartitions));
  }
  if (!found_.sharing.empty()) info.notes.push_back(diagnostics::gpuIsShared(found_.sharing));

  for (size_t index = 0; index < info.grants.size(); ++index) {
    Grant& grant = info.grants[index];
    grant.seen = probe(greenContextOf(plan.partitions[index]), maskOf(plan.partitions[index]));
    if (std::ranges::includes(grant.granted, grant.seen)) continue;
    throw finding(phrase("{} is not enforced: it allows SMs {}, but blocks ran on {}",
                         asOption(grant.selector, grant.partition), formatSms(grant.granted), formatSms(grant.seen)));
  }
  return info;
}

void Machine::sampleClocks(Conditions& conditions) const {
  const std::optional<Monitor::Sample> sample = monitor_.sample();
  if (!sample) return;
  const auto lowest = [](uint32_t known, uint32_t now) { return known == 0 ? now : std::min(known, now); };
  conditions.smClockMhz = lowest(conditions.smClockMhz, sample->smClockMhz);
  conditions.memoryClockMhz = lowest(conditions.memoryClockMhz, sample->memoryClockMhz);
  conditions.throttleReasons |= sample->throttleReasons;
}

}  // namespace gpurr::inline replayer
