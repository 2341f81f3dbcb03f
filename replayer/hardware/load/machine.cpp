#include "replayer/hardware/load/machine.h"

#include <set>

#include "replayer/hardware/issue/qmd_editor.h"
#include "support/text.h"

namespace gpurr {
namespace {

std::vector<Allocation> allocationsOf(std::span<const Tenant> tenants) {
  std::vector<Allocation> all;
  std::set<const Trace*> seen;
  for (const Tenant& tenant : tenants) {
    if (!seen.insert(tenant.trace).second) continue;
    for (const Allocation& allocation : tenant.trace->allocations) all.push_back({allocation.kind, allocation.range});
  }
  return all;
}

// Where one context serves several traces, it gets the most that any asks for.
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

bool overlap(const std::vector<SmId>& some, const std::vector<SmId>& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

}  // namespace

Machine::Machine(std::span<const Tenant> tenants, Mechanism mechanism, bool withQmds)
    : addresses_(context_, allocationsOf(tenants), notes_),
      found_(discoverWithoutQmds(context_, "--no-qmd was given")) {
  setLimits(driver_, tenants);
  if (mechanism == Mechanism::qmd && withQmds) subscribe();
  if (mechanism == Mechanism::green) greens_.emplace(context_);

  // Spellings such as gpc:1 still mean something where the trace knows this model of GPU.
  const Device& recorded = tenants.front().trace->device;
  if (!device().topology.measured() && recorded.profile.isSameModelAs(device().profile))
    found_.device.topology = recorded.topology;

  for (const Tenant& tenant : tenants) plans_.push_back(makePlanFor(tenant));
  if (mechanism == Mechanism::green && withQmds) subscribe();
  if (!hasStamps()) {
    notes_.push_back("times come from events, which add to each kernel: " +
                     (seesQmds() ? "QMDs of layout " + found_.qmdLayout + " are not stamped" : found_.whyNoPartitions));
  }
  if (!found_.sharing.empty())
    notes_.push_back(format("this GPU is shared by {}, so other processes can change the times", found_.sharing));
}

void Machine::subscribe() {
  try {
    const Discovery found = discover(context_, subscription_.emplace(driver_));
    const Device planned = device();
    found_ = found;
    if (!plans_.empty()) found_.device = planned;
  } catch (const Error& error) {
    found_.whyNoPartitions = error.what();
  }
}

Plan Machine::makePlanFor(const Tenant& tenant) {
  Plan plan = makePlan(*tenant.trace, device(), tenant.request, [&](const Partition& asked) {
    if (greens_) return grantGreen(asked);
    if (!found_.whyNoPartitions.empty()) throw MasksUnavailable(found_.whyNoPartitions);
    return asked;
  });
  if (greens_) orderAcrossPartitions(plan);
  return plan;
}

// The driver takes only a number. Partitions that were asked for apart stay apart, as long as there are SMs left.
Partition Machine::grantGreen(const Partition& asked) {
  if (!greens_) throw bug("there are no green contexts");
  const bool isApart =
      std::ranges::none_of(grantedFor_, [&](const auto& earlier) { return overlap(earlier.first, asked.sms()); });
  const auto [entry, isNew] = grantedFor_.try_emplace(asked.sms());
  if (isNew) {
    CUgreenCtx green = isApart ? greens_->fromWhatIsLeft(asked.smCount()) : nullptr;
    if (green == nullptr) green = greens_->fromWholeGpu(asked.smCount());
    entry->second = Partition(asked.name(), probe(green, nullptr), device().topology).sms();
    greenContextOf_.try_emplace(entry->second, green);
    for (const auto& [earlier, granted] : grantedFor_) {
      if (overlap(earlier, asked.sms()) || !overlap(granted, entry->second)) continue;
      notes_.push_back(
          format("the green context for {} shares SMs with that for sm:{}", asked.name(), formatSms(earlier)));
    }
  }
  return {asked.name(), entry->second, device().topology};
}

CUgreenCtx Machine::greenContextOf(const Partition& partition) const {
  const auto found = greenContextOf_.find(partition.sms());
  return found != greenContextOf_.end() ? found->second : nullptr;
}

Owned<CUstream> Machine::createStream(CUgreenCtx green, int priority) const {
  return greens_ && green != nullptr ? greens_->createStream(green, priority) : gpurr::createStream(driver_, priority);
}

std::vector<SmId> Machine::probe(CUgreenCtx green, const Partition* mask) const {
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
  info.driverVersion = found_.driverVersion;
  info.conditions.mechanism = nameOf(greens_ ? Mechanism::green : Mechanism::qmd);
  info.conditions.sharing = found_.sharing;
  info.conditions.driverRelease = monitor_.driverRelease();
  if (hasStamps()) info.conditions.emptyLaunch = kernels_.timeEmptyLaunch();
  std::ranges::copy(notes_, std::back_inserter(info.notes));

  for (size_t index = 0; index < info.grants.size(); ++index) {
    Grant& grant = info.grants[index];
    grant.seen = probe(greenContextOf(plan.partitions[index]), maskOf(plan.partitions[index]));
    if (std::ranges::includes(grant.granted, grant.seen)) continue;
    throw finding("{} is not enforced: it allows SMs {}, but blocks ran on {}", grant.rule, formatSms(grant.granted),
                  formatSms(grant.seen));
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

}  // namespace gpurr
