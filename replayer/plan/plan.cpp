#include "replayer/plan/plan.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <unordered_map>

#include "gpu/fit.h"
#include "gpu/kernel_name.h"
#include "support/error.h"
#include "support/text.h"
#include "traces/model/ordering.h"

namespace gpurr {
namespace {

using Rule = PartitionRules::Rule;

constexpr int32_t kMostPriority = 1000;

bool isLaunch(const Operation& operation) { return operation.as<Launch>() != nullptr; }

std::set<uint64_t> resolveSkipped(const std::vector<int64_t>& indices, const Trace& trace) {
  const int64_t launches = std::ranges::count_if(trace.operations, isLaunch);
  std::set<uint64_t> skipped;
  for (const int64_t index : indices) {
    if (index >= launches || index < -launches) {
      throw badInput("there is no launch {} to skip: the trace has {}", index, counted(launches, "launch", "launches"));
    }
    skipped.insert(index < 0 ? launches + index : index);
  }
  return skipped;
}

// A pattern for --kernel-partition that is safe to paste into a shell.
std::string globFor(const std::string& symbol) {
  std::string name = baseName(symbol).substr(0, 32);
  const auto isPlain = [](unsigned char character) { return std::isalnum(character) != 0 || character == '_'; };
  name.erase(std::ranges::find_if_not(name, isPlain), name.end());
  return name + "*";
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
      plan_.run.grants.push_back({rule.asFlag(), rule.partition.smsOn(topology()), plan_[granted].sms()});
    }
    whole_ = addPartition(Partition::whole(topology()));
    for (const Stream& stream : trace.streams)
      plan_.priorities.push_back(std::clamp(stream.priority, -kMostPriority, kMostPriority) + request.priority);
    plan_.run.conditions.isPaced = request.isPaced;
    plan_.run.partition = rules_.describe();
    const auto global = std::ranges::find(rules_.rules(), Rule::Level::everything, &Rule::level);
    if (global != rules_.rules().end()) plan_.run.sms = plan_.partitions[global - rules_.rules().begin()].sms();
    if (device != trace.device) plan_.run.device = device;
  }

  Plan plan() && {
    const Trace& trace = plan_.trace;
    const std::set<uint64_t> skipped = resolveSkipped(request_.skippedLaunches, trace);
    const OperationSpan timed = operationsOf(request_.timedLaunches, trace);
    plan_.steps.reserve(trace.operations.size());
    Pacing pacing;
    Nanoseconds paused{};
    Ordering ordering(trace.streams);
    std::vector<StepId> stepOf(trace.operations.size());
    uint64_t launches = 0;
    trace.forEachOperation([&](OperationId id, const Operation& operation) {
      paused = std::clamp(paused + operation.recordersPause, paused, std::max(paused, operation.issued));
      const std::optional<uint64_t> index = isLaunch(operation) ? std::optional(launches++) : std::nullopt;
      if (index && skipped.contains(*index))
        return plan_.run.notes.push_back(describeWork(trace, id) + " was left out");
      const std::vector<OperationId> after = ordering.advance(id, operation);
      if (request_.isPaced && operation.as<HostWait>() != nullptr) {
        pacing = {.waitReturned = operation.issued - paused};
        for (const OperationId seen : ordering.seenByHost()) pacing.waitedFor.push_back(stepOf[number(seen)]);
      }
      if (!operation.isWork()) return;
      pacing.issued = operation.issued - paused;
      if (request_.isPaced) plan_.pacing.push_back(std::exchange(pacing, {}));
      Step step = stepFor(id, index, !operation.isUntimed && timed.contains(id));
      for (const OperationId earlier : after) step.after.push_back(stepOf[number(earlier)]);
      stepOf[number(id)] = static_cast<StepId>(plan_.steps.size());
      plan_.steps.push_back(std::move(step));
    });
    requireEveryRuleUsed();
    countPacingFromFirstTimedStep();
    return std::move(plan_);
  }

 private:
  const Topology& topology() const { return plan_.device.topology; }

  PartitionId addPartition(Partition partition) {
    plan_.partitions.push_back(granter_ && !partition.isWhole() ? granter_(partition) : std::move(partition));
    return static_cast<PartitionId>(plan_.partitions.size() - 1);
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
    const Step step{id,
                    matching.empty() || !isTimed ? recorded : static_cast<PartitionId>(matching.front()),
                    recorded,
                    {},
                    isTimed};
    if (launch != nullptr && launchIndex) requireFit(step, *launch, *launchIndex);
    return step;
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

  // A mask's bits mean something only on a card like the one that it was recorded on.
  PartitionId recordedPartition(const Operation& operation) {
    if (const auto* launch = operation.as<Launch>(); launch != nullptr && !launch->allowedSms.empty())
      return allowed(launch->allowedSms);
    const std::optional<QmdFields> qmd = operation.decodedQmd();
    if (!qmd || !qmd->mask || !topology().measured()) return whole_;
    const auto [entry, isNew] = partitionOfMask_.try_emplace(*qmd->mask, whole_);
    if (isNew && topology() == plan_.trace.device.topology) {
      entry->second = addPartition(Partition::leftBy(*qmd->mask, topology()));
    } else if (isNew && partitionOfMask_.size() == 1) {
      plan_.run.notes.emplace_back(
          "the masks in the recorded QMDs are ignored, since this GPU is laid out differently");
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

    std::vector<std::string> waysOut;
    const Rule* rule =
        number(step.partition) < rules_.rules().size() ? &rules_.rules()[number(step.partition)] : nullptr;
    if (rule != nullptr && fits(plan_[whole_])) {
      Notes ignoredNotes;
      Rule wider = *rule;
      uint32_t sms = partition.smCount();
      do {
        wider.partition = PartitionSpec(format("{}/packed", sms++));
      } while (!fits(wider.partition.resolve(topology(), ignoredNotes)));
      const Partition found = wider.partition.resolve(topology(), ignoredNotes);
      wider.partition = PartitionSpec(format("{}/packed", found.smCount()));
      waysOut.push_back(wider.asFlag());
    }
    if (fits(plan_[whole_])) {
      waysOut.push_back(rule != nullptr && rule->level == Rule::Level::launch
                            ? format("--launch-partition {}=all", index)
                            : format("--kernel-partition '{}=all'", globFor(function.name)));
    }
    throw finding("{} {}", describeWork(plan_.trace, step.operation), explain(*obstacle, partition))
        .advising(joined(waysOut, ", or "));
  }

  // A pattern with a typing error would otherwise give a plausible measurement of the wrong thing.
  void requireEveryRuleUsed() const {
    for (size_t position = 0; position < ruleIsUsed_.size(); ++position) {
      const Rule& rule = rules_.rules()[position];
      if (ruleIsUsed_[position] || rule.level == Rule::Level::everything) continue;
      throw badInput("{} selects nothing in {}", rule.asFlag(), plan_.trace.name)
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
  PartitionId whole_{};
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
        throw badInput("--placement is limited to {} blocks", kMostBlocks).advising("--launches A-B");
    }
  }
}

std::string describeWork(const Trace& trace, OperationId operation) {
  const auto* launch = trace[operation].as<Launch>();
  if (launch == nullptr) return format("a {} (operation {})", kindOf(trace[operation]), number(operation));
  const auto index = std::count_if(trace.operations.begin(), trace.operations.begin() + number(operation), isLaunch);
  return format("launch {} ({})", index, shortName(trace[launch->function].name));
}

}  // namespace gpurr
