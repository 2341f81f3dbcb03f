#include "replayer/plan/plan.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <unordered_map>

#include "gpu/fit.h"
#include "gpu/kernel_name.h"
#include "replayer/plan/host_clock.h"
#include "replayer/plan/stand_ins.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "support/units.h"
#include "traces/format/limits.h"
#include "traces/model/launch_numbers.h"
#include "traces/model/ordering.h"
#include "traces/model/rule_text.h"

namespace gpurr::inline replayer {
namespace {

using Rule = PartitionRules::Rule;

std::set<uint64_t> resolveSkipped(const std::vector<int64_t>& indices, const Trace& trace) {
  if (indices.empty()) return {};
  const auto launches = static_cast<int64_t>(LaunchNumbers(trace).count());
  std::set<uint64_t> skipped;
  for (const int64_t index : indices) {
    if (index >= launches || index < -launches) {
      throw badInput("there is no launch {} to skip: the trace has {}", index, counted(launches, "launch", "launches"));
    }
    skipped.insert(index < 0 ? launches + index : index);
  }
  return skipped;
}

// A pattern for a kernel rule that is safe to paste into a shell.
std::string globFor(const std::string& symbol) {
  std::string name = baseName(symbol).substr(0, 32);
  const auto isPlain = [](unsigned char character) { return std::isalnum(character) != 0 || character == '_'; };
  name.erase(std::ranges::find_if_not(name, isPlain), name.end());
  return name + "*";
}

// Freeing a pool's memory makes no stream wait for another.
bool isFreeInStreamOrder(const Operation& operation, const Trace& trace) {
  const auto* free = operation.as<Free>();
  return free != nullptr && trace[free->allocation].kind == Allocation::Kind::pooled;
}

class Planner {
 public:
  Planner(const Trace& trace, const Device& device, const PlanRequest& request, const Granter& granter)
      : plan_{trace, device},
        request_(request),
        rules_(request.partitions),
        granter_(granter),
        ruleIsUsed_(rules_.rules().size()),
        namesOf_(trace.functions.size()) {
    for (const Rule& rule : rules_.rules()) {
      const PartitionId granted = addPartition(rule.partition.resolve(topology(), plan_.run.notes));
      plan_.run.grants.push_back({.asked = rule.partition.smsOn(topology()),
                                  .granted = plan_[granted].sms(),
                                  .selector = rule.selector,
                                  .partition = rule.partition.spelling()});
    }
    whole_ = addPartition(Partition::whole(topology()));
    for (const Stream& stream : trace.streams)
      plan_.priorities.push_back(std::clamp(stream.priority, -kMostStreamPriority, kMostStreamPriority) +
                                 request.priority);
    plan_.run.conditions.isPaced = request.isPaced;
    writeRuleText(plan_.run);
    const auto usual =
        std::ranges::find_if(plan_.run.grants, [](const Grant& grant) { return !grant.selector.isNarrow(); });
    if (usual != plan_.run.grants.end()) plan_.run.sms = usual->granted;
    if (device != trace.device) plan_.run.device = device;
  }

  Plan plan() && {
    const Trace& trace = plan_.trace;
    const std::set<uint64_t> skipped = resolveSkipped(request_.skippedLaunches, trace);
    const OperationSpan timed = operationsOf(request_.timedLaunches, trace);
    plan_.steps.reserve(trace.operations.size());
    Pacing pacing;
    std::optional<HostClock> host;
    if (request_.isPaced) host.emplace(trace);
    std::vector<OperationId> seenByHost;
    Ordering ordering(trace.streams);
    std::vector<StepId> stepOf(trace.operations.size());
    LaunchCounter launches;
    trace.forEachOperation([&](OperationId id, const Operation& operation) {
      if (host) host->advance(id, operation);
      const std::optional<uint64_t> index = launches.next(operation);
      if (index && skipped.contains(*index))
        return plan_.run.notes.push_back(diagnostics::launchLeftOut(describeWork(trace, id)));
      if (isFreeInStreamOrder(operation, trace)) return;
      const std::vector<OperationId> after = ordering.advance(id, operation);
      operation.visit(
          [&](const OneOf<Launch, Copy, Fill> auto&) {
            if (host) {
              pacing.issued = host->now();
              plan_.pacing.push_back(std::exchange(pacing, {}));
            }
            Step step = stepFor(id, index, !operation.isUntimed && timed.contains(id));
            for (const OperationId earlier : after) step.after.push_back(stepOf[number(earlier)]);
            stepOf[number(id)] = static_cast<StepId>(plan_.steps.size());
            plan_.steps.push_back(std::move(step));
          },
          [&](const HostWait&) {
            // A wait for nothing new must not hide the host's work since the wait before it.
            if (!host || std::exchange(seenByHost, ordering.seenByHost()) == seenByHost) return;
            host->noteWait(seenByHost);
            pacing = {.waitReturned = host->now()};
            for (const OperationId seen : seenByHost) pacing.waitedFor.push_back(stepOf[number(seen)]);
          },
          // These get no step: they only order the work, or a backend handles them between steps.
          [](const OneOf<RecordEvent, WaitForEvent, Allocate, Free, Check, GraphLaunch> auto&) {});
    });
    if (!request_.allowsUnusedRules) requireEveryRuleUsed();
    if (widened_.launches > 0) {
      plan_.run.notes.push_back(
          diagnostics::launchesWidened(widened_.launches, widened_.mostSms, widened_.first, widened_.why));
    }
    countPacingFromFirstTimedStep();
    addStandIns();
    return std::move(plan_);
  }

 private:
  const Topology& topology() const { return plan_.device.topology; }

  PartitionId addPartition(Partition partition) {
    plan_.partitions.push_back(granter_ && !partition.isWhole() ? granter_(partition) : std::move(partition));
    return static_cast<PartitionId>(plan_.partitions.size() - 1);
  }

  void addStandIns() {
    const Trace& trace = plan_.trace;
    plan_.standInScale = request_.standInScale;
    plan_.holds = assumedTimesOf(trace, request_.standInScale);
    uint64_t count = 0;
    Nanoseconds total{};
    for (const auto& [id, hold] : plan_.holds) {
      const auto step = std::ranges::lower_bound(plan_.steps, id, {}, &Step::operation);
      if (step == plan_.steps.end() || step->operation != id || !step->isTimed) continue;
      ++count;
      total = std::min(total + hold, kMaxTime);
    }
    if (count > 0) plan_.run.notes.push_back(diagnostics::stoodIn(count, formatDuration(total)));
    if (request_.standInScale == 1) return;
    if (std::ranges::none_of(trace.functions, &Function::waitsForPeers))
      throw badInput("no kernel of {} talks to other GPUs, so it has no stand-ins to scale", trace.name);
    plan_.run.notes.push_back(diagnostics::standInsScaled(format("{}", request_.standInScale)));
  }

  void countPacingFromFirstTimedStep() {
    const auto first = std::ranges::find_if(plan_.steps, &Step::isTimed);
    if (first == plan_.steps.end()) throw badInput("nothing in {} is left to be timed", plan_.trace.name);
    if (plan_.pacing.empty()) return;
    const Nanoseconds origin = plan_.pacing[first - plan_.steps.begin()].issued;
    for (Pacing& pacing : plan_.pacing) {
      pacing.issued -= origin;
      pacing.waitReturned -= origin;
    }
  }

  Step stepFor(OperationId id, std::optional<uint64_t> launchIndex, bool isTimed) {
    const Operation& operation = plan_.trace[id];
    const auto* launch = operation.as<Launch>();
    const std::vector<size_t> matching =
        rules_.matching({operation.stream, launchIndex, launch != nullptr ? namesOf(launch->function) : Names()});
    for (const size_t rule : matching) ruleIsUsed_[rule] = true;

    const PartitionId recorded = recordedPartition(operation);
    Step step{id,
              matching.empty() || !isTimed ? recorded : static_cast<PartitionId>(matching.front()),
              recorded,
              {},
              isTimed};
    if (launch == nullptr || !launchIndex) return step;
    if (request_.widens) widenToFit(step, shapeOf(*launch, plan_.trace[launch->function]));
    requireFit(step, *launch, *launchIndex);
    return step;
  }

  void widenToFit(Step& step, const LaunchShape& shape) {
    const std::optional<Obstacle> obstacle = findObstacle(shape, plan_[step.partition], plan_.device.profile);
    if (!obstacle) return;
    if (widened_.launches++ == 0) {
      widened_.first = describeWork(plan_.trace, step.operation);
      widened_.why = explain(*obstacle, plan_[step.partition]);
    }
    const auto [entry, isNew] = widened_.partitions.try_emplace({step.partition, shape});
    if (isNew) {
      const TpcMask mask = widenedToFit(shape, plan_[step.partition].mask(), {}, plan_.device);
      entry->second = allowed(Partition::leftBy(mask, topology()).sms());
    }
    step.partition = entry->second;
    widened_.mostSms = std::max(widened_.mostSms, plan_[step.partition].smCount());
  }

  using Names = std::span<const std::string>;
  Names namesOf(FunctionId function) {
    std::vector<std::string>& names = namesOf_[number(function)];
    if (names.empty()) names = spellingsOf(plan_.trace[function].name);
    return names;
  }

  PartitionId allowed(const std::vector<SmId>& sms) {
    if (number(std::ranges::max(sms)) >= topology().smCount()) {
      throw badInput("{} allows a launch SM {}, which this GPU lacks", plan_.trace.name, number(std::ranges::max(sms)));
    }
    const auto [entry, isNew] = partitionOfSms_.try_emplace(sms);
    if (isNew) entry->second = addPartition(Partition("sm:" + formatSms(sms), sms, topology()));
    return entry->second;
  }

  // A trace has only the size of a green context. Those of different sizes get SMs apart, as long as there are enough.
  PartitionId standInForGreenContext(uint32_t smCount) {
    if (smCount >= topology().smCount()) return whole_;
    const auto [entry, isNew] = partitionOfGreenContext_.try_emplace(smCount);
    if (!isNew) return entry->second;
    if (smsOfGreenContexts_.size() + smCount > topology().smCount()) smsOfGreenContexts_.clear();
    const Partition withThis = PartitionSpec(std::to_string(smsOfGreenContexts_.size() + smCount)).resolve(topology());
    std::vector<SmId> sms;
    std::ranges::set_difference(withThis.sms(), smsOfGreenContexts_, std::back_inserter(sms));
    smsOfGreenContexts_ = withThis.sms();
    return entry->second = allowed(sms);
  }

  // A mask's bits mean something only on a card like the one that it was recorded on.
  PartitionId recordedPartition(const Operation& operation) {
    if (const auto* launch = operation.as<Launch>(); launch != nullptr && !launch->allowedSms.empty())
      return allowed(launch->allowedSms);
    const std::optional<QmdFields> qmd = operation.decodedQmd();
    const bool hasMask = qmd && qmd->mask && topology().measured();
    const uint32_t ofGreenContext = plan_.trace[operation.stream].smCount;
    if (ofGreenContext > 0 && !(hasMask && qmd->mask->any() && topology() == plan_.trace.device.topology))
      return standInForGreenContext(ofGreenContext);
    if (!hasMask) return whole_;
    const auto [entry, isNew] = partitionOfMask_.try_emplace(*qmd->mask, whole_);
    if (isNew && topology() == plan_.trace.device.topology) {
      entry->second = addPartition(Partition::leftBy(*qmd->mask, topology()));
    } else if (isNew && partitionOfMask_.size() == 1) {
      plan_.run.notes.push_back(diagnostics::recordedMasksIgnored());
    }
    return entry->second;
  }

  void requireFit(const Step& step, const Launch& launch, uint64_t index) const {
    const Function& function = plan_.trace[launch.function];
    const LaunchShape shape = shapeOf(launch, function);
    const Partition& partition = plan_[step.partition];
    const auto fits = [&](const Partition& other) { return !findObstacle(shape, other, plan_.device.profile); };
    const std::optional<Obstacle> obstacle = findObstacle(shape, partition, plan_.device.profile);
    if (!obstacle) return;

    const Error error = finding("{} {}", describeWork(plan_.trace, step.operation), explain(*obstacle, partition));
    if (!fits(plan_[whole_])) throw Error(error);

    const Rule* rule =
        number(step.partition) < rules_.rules().size() ? &rules_.rules()[number(step.partition)] : nullptr;
    const bool isByIndex = rule != nullptr && rule->selector.level == Rule::Level::launch;
    const Phrase onWholeGpu = asOption(isByIndex ? WorkSelector{Rule::Level::launch, index}
                                                 : WorkSelector{Rule::Level::kernel, 0, globFor(function.name)},
                                       "all");
    if (rule == nullptr) throw error.advising(onWholeGpu);
    const auto packed = [&](uint32_t sms) { return PartitionSpec(format("{}/packed", sms)).resolve(topology()); };
    uint32_t sms = partition.smCount();
    while (!fits(packed(sms))) ++sms;
    throw error.advising(phrase("{}, or {}, or {}",
                                asOption(rule->selector, format("{}/packed", packed(sms).smCount())), onWholeGpu,
                                Option::widen));
  }

  // A pattern with a typing error would otherwise give a plausible measurement of the wrong thing.
  void requireEveryRuleUsed() const {
    for (size_t position = 0; position < ruleIsUsed_.size(); ++position) {
      const Rule& rule = rules_.rules()[position];
      if (ruleIsUsed_[position] || !rule.selector.isNarrow()) continue;
      throw badInput(phrase("{} selects nothing in {}", rule.asOption(), plan_.trace.name))
          .advising("gpurr dump shows launch indices, stream ids and kernel names");
    }
  }

  Plan plan_;
  const PlanRequest& request_;
  const PartitionRules& rules_;
  const Granter& granter_;
  std::vector<bool> ruleIsUsed_;
  std::vector<std::vector<std::string>> namesOf_;
  std::unordered_map<TpcMask, PartitionId> partitionOfMask_;
  std::map<std::vector<SmId>, PartitionId> partitionOfSms_;
  std::map<uint32_t, PartitionId> partitionOfGreenContext_;
  std::vector<SmId> smsOfGreenContexts_;
  PartitionId whole_{};
  struct {
    std::map<std::pair<PartitionId, LaunchShape>, PartitionId> partitions;
    uint64_t launches = 0;
    uint32_t mostSms = 0;
    std::string first, why;
  } widened_;
};

}  // namespace

Plan makePlan(const Trace& trace, const Device& device, const PlanRequest& request, const Granter& granter) {
  if (std::ranges::none_of(trace.operations, &Operation::isWork)) throw badInput("{} holds no GPU work", trace.name);
  if (std::ranges::any_of(trace.streams, &Stream::tenant)) {
    throw badInput("{} holds several workloads as they ran side by side", trace.name)
        .advising("the traces that it was made from");
  }
  return Planner(trace, device, request, granter).plan();
}

void requirePlacementFitsInMemory(std::span<const Plan> plans) {
  constexpr uint64_t kMostBlocks = 200'000'000;  // 2 GB
  uint64_t blocks = 0;
  for (const Plan& plan : plans) {
    for (const Step& step : plan.steps) {
      const auto* launch = plan.trace[step.operation].as<Launch>();
      if (launch != nullptr && step.isTimed) blocks += launch->grid.volume();
      if (blocks > kMostBlocks)
        throw badInput(phrase("{} is limited to {} blocks", Option::placement, kMostBlocks))
            .advising({Option::launches, "A-B"});
    }
  }
}

std::string describeWork(const Trace& trace, OperationId operation) {
  const auto* launch = trace[operation].as<Launch>();
  if (launch == nullptr) return format("a {} (operation {})", kindOf(trace[operation]), number(operation));

  return format("launch {} ({})", LaunchNumbers(trace).indexOf(operation), shortName(trace[launch->function].name));
}

}  // namespace gpurr::inline replayer
