#include "replayer/plan/run_partitions.h"

#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::inline replayer {
namespace {

// The run's rules, with what was granted in place of what was asked for.
PartitionRules rulesOf(const RunInfo& run) {
  PartitionRules rules;
  for (auto grant = run.grants.rbegin(); grant != run.grants.rend(); ++grant)
    rules.add({grant->selector, PartitionSpec("sm:" + formatSms(grant->granted))});
  return rules;
}

}  // namespace

bool isMeasuredAtFullPaceOn(const Device& device, const Run& run, const Trace& trace) {
  return run.info.origin != RunOrigin::simulator && !run.repetitions.empty() && !run.info.conditions.isPaced &&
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
  const bool wasWidened = std::ranges::count(info.notes, DiagnosticCode::launchesWidened, &Diagnostic::code) > 0;
  const bool hasNarrowRules = info.hasNarrowRules() || wasWidened;
  if (!hasNarrowRules && !info.sms.empty()) return RunPartitions(Partition(info.partition, info.sms, device.topology));
  if (!hasNarrowRules && device == plan.device) return RunPartitions(plan, &Step::recordedPartition);
  if (!info.areRulesKnown) return std::nullopt;
  try {
    RunPartitions partitions(
        makePlan(plan.trace, device, {.partitions = rulesOf(info), .allowsUnusedRules = true, .widens = wasWidened}),
        &Step::partition);
    partitions.hasNarrowRules_ = hasNarrowRules;
    return partitions;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::bug) throw;
    return std::nullopt;
  }
}

}  // namespace gpurr::inline replayer
