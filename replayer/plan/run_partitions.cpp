#include "replayer/plan/run_partitions.h"

#include <array>

#include "support/error.h"

namespace gpurr {
namespace {

using Level = PartitionRules::Rule::Level;

// The inverse of Rule::asFlag, with what was granted in place of what was asked for.
PartitionRules rulesOf(const RunInfo& run) {
  constexpr auto kFlags = std::to_array<std::pair<std::string_view, Level>>({
      {"--launch-partition ", Level::launch},
      {"--kernel-partition '", Level::kernel},
      {"--stream-partition ", Level::stream},
  });
  PartitionRules rules;
  for (auto grant = run.grants.rbegin(); grant != run.grants.rend(); ++grant) {
    const std::string& rule = grant->rule;
    const std::string sms = "sm:" + formatSms(grant->granted);
    const auto* flag = std::ranges::find_if(kFlags, [&](const auto& row) { return rule.starts_with(row.first); });
    if (flag == kFlags.end()) {
      rules.add(Level::everything, sms);
    } else {
      rules.add(flag->second, format("{}={}", rule.substr(0, rule.rfind('=')).substr(flag->first.size()), sms));
    }
  }
  return rules;
}

}  // namespace

bool isMeasuredAtFullPaceOn(const Device& device, const Run& run, const Trace& trace) {
  return run.info.backend != Backend::simulator && !run.repetitions.empty() && !run.info.conditions.isPaced &&
         trace.deviceOf(run).profile.isSameModelAs(device.profile);
}

RunPartitions::RunPartitions(const Plan& plan, PartitionId Step::* partition)
    : partitions_(plan.partitions), byOperation_(plan.trace.operations.size()) {
  std::vector<uint64_t> uses(partitions_.size());
  for (const Step& step : plan.steps) ++uses[number(byOperation_[number(step.operation)] = step.*partition)];
  usual_ = static_cast<PartitionId>(std::ranges::max_element(uses) - uses.begin());
}

std::optional<RunPartitions> RunPartitions::of(const Run& run, const Plan& plan) {
  const RunInfo& info = run.info;
  const Device& device = plan.trace.deviceOf(run);
  const bool hasNarrowRules = info.partition.find(" --") != std::string::npos;
  if (!hasNarrowRules && !info.sms.empty()) return RunPartitions(Partition(info.partition, info.sms, device.topology));
  if (!hasNarrowRules && device == plan.device) return RunPartitions(plan, &Step::recordedPartition);
  if (hasNarrowRules && info.grants.empty()) return std::nullopt;
  try {
    RunPartitions partitions(makePlan(plan.trace, device, {rulesOf(info)}), &Step::partition);
    partitions.hasNarrowRules_ = hasNarrowRules;
    return partitions;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::bug) throw;
    return std::nullopt;
  }
}

}  // namespace gpurr
