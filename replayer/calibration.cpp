#include "replayer/calibration.h"

#include <set>

#include "gpu/fit.h"
#include "gpu/kernel_name.h"
#include "replayer/plan/run_partitions.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"
#include "traces/model/rule_text.h"

namespace gpurr::inline replayer {
namespace {

using Level = PartitionRules::Rule::Level;

// Pairs an operation of the other trace with the same operation in this one.
using Pairs = std::vector<std::pair<OperationId, OperationId>>;

std::vector<OperationId> workIn(const Trace& trace, bool launches) {
  std::vector<OperationId> ids;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.isWork() && !operation.isUntimed && (operation.as<Launch>() != nullptr) == launches)
      ids.push_back(id);
  });
  return ids;
}

// A profiler demangles names, and a recording does not.
bool isSameKernel(const std::string& one, const std::string& other) {
  return one == other || baseName(one) == baseName(other);
}

Pairs pairLaunches(const Trace& other, const Trace& trace) {
  const std::vector<OperationId> theirs = workIn(other, true);
  const std::vector<OperationId> ours = workIn(trace, true);
  if (theirs.size() != ours.size()) {
    throw badInput("{} has {} and {} has {}, so they are not the same work", other.name,
                   counted(theirs.size(), "launch", "launches"), trace.name, ours.size());
  }
  Pairs pairs;
  std::set<std::pair<FunctionId, FunctionId>> compared;
  for (size_t index = 0; index < ours.size(); ++index) {
    const Launch& their = *other[theirs[index]].as<Launch>();
    const Launch& our = *trace[ours[index]].as<Launch>();
    const bool isKnown = !compared.emplace(their.function, our.function).second;
    const bool hasSameName = isKnown || isSameKernel(other[their.function].name, trace[our.function].name);
    if (!hasSameName || their.grid.volume() != our.grid.volume() || their.block.volume() != our.block.volume()) {
      throw badInput("{} and {} are not the same work: {} has {} blocks of {} threads, and {} has {} of {}", other.name,
                     trace.name, describeWork(other, theirs[index]), their.grid.volume(), their.block.volume(),
                     describeWork(trace, ours[index]), our.grid.volume(), our.block.volume());
    }
    pairs.emplace_back(theirs[index], ours[index]);
  }
  return pairs;
}

// A profiler and the recorder do not see the same copies, so copies and fills are paired only if all of them match.
void addCopiesAndFills(Pairs& pairs, const Trace& other, const Trace& trace) {
  const std::vector<OperationId> theirs = workIn(other, false);
  const std::vector<OperationId> ours = workIn(trace, false);
  const auto isSameKind = [&](OperationId their, OperationId our) {
    return kindOf(other[their]) == kindOf(trace[our]);
  };
  if (!std::ranges::equal(theirs, ours, isSameKind)) return;
  for (size_t index = 0; index < ours.size(); ++index) pairs.emplace_back(theirs[index], ours[index]);
}

Plan planOnWholeGpu(const Trace& trace) {
  PlanRequest request;
  request.partitions.add(Level::everything, "all");
  return makePlan(trace, trace.device, request);
}

// The driver masks off the GPCs that are too small for a kernel's clusters, which changes nothing for it.
bool isAlike(const Partition& one, const Partition& other, const Operation& operation) {
  const auto* launch = operation.as<Launch>();
  const auto usable = [&](const Partition& partition) {
    std::vector<Topology::Gpc> shares = partition.gpcShares();
    std::erase_if(shares, [&](const Topology::Gpc& share) { return share.size() < launch->cluster.volume(); });
    return shares;
  };
  return one.mask() == other.mask() || (launch != nullptr && usable(one) == usable(other));
}

// The other trace's masks and rules mean nothing in ours. The run keeps one partition, and the times measured on it.
Run restated(const Run& run, const RunPartitions& partitions, const Pairs& pairs, const Trace& other) {
  const Partition& usual = partitions.usual();
  const bool keepsSpelling = run.info.sms == usual.sms() && partitions.shared() != nullptr;
  std::string name = keepsSpelling ? run.info.partition : "sm:" + formatSms(usual.sms());
  if (usual.isWhole()) name = "all";
  Run taken{run.info, std::vector<Repetition>(run.repetitions.size())};

  taken.info.sms = usual.sms();
  taken.info.grants = {{.asked = usual.sms(), .granted = usual.sms(), .partition = name}};
  writeRuleText(taken.info);
  taken.info.memory.reset();
  taken.info.placementPass = {};
  for (const auto& [their, our] : pairs) {
    if (!isAlike(partitions[their], usual, other[their])) continue;
    for (size_t index = 0; index < run.repetitions.size(); ++index) {
      if (const auto interval = run.repetitions[index][their]) taken.repetitions[index].set(our, *interval);
    }
  }
  return taken;
}

}  // namespace

std::vector<std::string> usualCalibrationPartitions(const Device& device) {
  const uint32_t sms = device.profile.smCount();
  const auto eighths = [&](uint32_t count) { return std::min(sms, std::max(2U, sms / 16 * 2) * count); };
  std::vector<std::string> partitions = {"all"};
  for (const std::string& one : {format("{}/packed", eighths(6)), format("{}/spread", eighths(4)),
                                 format("{}/packed", eighths(2)), format("{}/packed", eighths(1))}) {
    if (one != partitions.back()) partitions.push_back(one);
  }
  // Other commands show a trace's last run, which should be the whole GPU's.
  std::ranges::reverse(partitions);
  return partitions;
}

PlanRequest calibrationRequest(const Trace& trace, const std::string& partition) {
  PlanRequest request;
  request.partitions.add(Level::everything, partition);

  const Partition resolved = PartitionSpec(partition).resolve(trace.device.topology);
  std::set<std::string> tooLarge;
  for (const OperationId id : workIn(trace, true)) {
    const Launch& launch = *trace[id].as<Launch>();
    const Function& function = trace[launch.function];
    if (findObstacle(shapeOf(launch, function), resolved, trace.device.profile)) tooLarge.insert(function.name);
  }
  for (std::string glob : tooLarge) {
    std::ranges::replace_if(
        glob, [](char one) { return std::string_view("*[\\").find(one) != std::string_view::npos; }, '?');
    request.partitions.add(Level::kernel, glob + "=all");
  }
  return request;
}

std::vector<Run> runsTakenFrom(const Trace& other, const Trace& trace) {
  Pairs pairs = pairLaunches(other, trace);
  addCopiesAndFills(pairs, other, trace);
  const Plan plan = planOnWholeGpu(other);
  std::vector<Run> runs;
  for (const Run& run : other.runs) {
    const auto partitions =
        isMeasuredAtFullPaceOn(trace.device, run, other) ? RunPartitions::of(run, plan) : std::nullopt;
    if (!partitions) continue;
    if (run.info.computedOtherResults()) {
      throw finding("a replay in {} computed other results than its recording, so its times are not kept", other.name)
          .advising("gpurr replay, to see what differs");
    }
    RunInfo& info = runs.emplace_back(restated(run, *partitions, pairs, other)).info;
    info.device = other.deviceOf(run) == trace.device ? std::nullopt : std::optional(other.deviceOf(run));
    info.notes = {diagnostics::runTakenFrom(other.name)};
  }
  if (runs.empty()) {
    throw badInput(
        phrase("{} has no run that was measured on {} without {}", other.name, trace.device.profile.name, Option::pace))
        .advising(phrase("the output of gpurr replay {} {} {}", Phrase(Option::backend, "hw"),
                         Phrase(Option::partition, "32/packed"), Phrase(Option::output, "FILE")));
  }
  return runs;
}

}  // namespace gpurr::inline replayer
