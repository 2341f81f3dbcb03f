#include "analysis/compare/caveats.h"

#include "analysis/compare/reasons.h"
#include "gpu/kernel_name.h"
#include "support/format.h"
#include "support/text.h"

namespace gpurr {
namespace {

bool hasOtherCode(const Comparison::Row& kernel) {
  const bool isAdded = kernel.before.count == 0 && !kernel.after.footprint.empty();
  return isAdded || !kernel.formerName.empty() ||
         std::ranges::find(kernel.reasons, kCodeChanged, &Reason::what) != kernel.reasons.end();
}

std::string driverOf(const RunInfo& info) {
  const std::string& release = info.conditions.driverRelease;
  return format("CUDA {}{}", formatDriverVersion(info.driverVersion), release.empty() ? "" : " (" + release + ")");
}

bool haveOtherDrivers(const RunInfo& first, const RunInfo& second) {
  if (first.driverVersion == 0 || second.driverVersion == 0) return false;
  const bool knowReleases = !first.conditions.driverRelease.empty() && !second.conditions.driverRelease.empty();
  return knowReleases ? driverOf(first) != driverOf(second) : first.driverVersion != second.driverVersion;
}

void noteDifferences(const Conditions& first, const Conditions& second, std::vector<std::string>& notes) {
  const auto noteClock = [&](std::string_view which, uint32_t before, uint32_t after) {
    if (before != 0 && after != 0 && before != after)
      notes.push_back(format("the {} clock was {} MHz in the base and {} MHz in the new run", which, before, after));
  };
  noteClock("SM", first.smClockMhz, second.smClockMhz);
  noteClock("memory", first.memoryClockMhz, second.memoryClockMhz);
  if (first.isPaced != second.isPaced) notes.emplace_back("only one of the runs kept the host's recorded gaps");
  if (first.sharing != second.sharing) notes.emplace_back("the runs differ in how the GPU was shared (MPS or MIG)");
  if (!first.mechanism.empty() && !second.mechanism.empty() && first.mechanism != second.mechanism)
    notes.push_back(
        format("partitions were made by different mechanisms: {} and {}", first.mechanism, second.mechanism));
}

uint64_t launchesWithoutBorrowedTime(const Trace& trace) {
  const auto run = std::ranges::find(trace.runs, RunOrigin::borrowed, [](const Run& one) { return one.info.origin; });
  uint64_t count = 0;
  if (run == trace.runs.end()) return count;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.as<Launch>() != nullptr && !run->durationOf(id)) ++count;
  });
  return count;
}

}  // namespace

std::vector<std::string> doubtsAboutTraces(const Measured& before, const Measured& after) {
  std::vector<std::string> doubts;
  for (const auto& [trace, run] : {before, after}) {
    if (!trace.gaps.none()) doubts.push_back(format("{} is incomplete: {}", trace.name, trace.gaps.describe().front()));
    if (run.info.computedOtherResults())
      doubts.push_back(format("the replay in {} computed different results", trace.name));
  }
  doubts.erase(std::ranges::unique(doubts).begin(), doubts.end());
  return doubts;
}

std::vector<std::string> doubtsAboutTimes(const Measured& before, const Measured& after, const Criteria& criteria,
                                          const std::vector<Comparison::Row>& kernels) {
  std::vector<std::string> doubts;
  if (before.run.info.origin != after.run.info.origin && !criteria.allowsMixedBackends) {
    doubts.push_back(format("times from '{}' and from '{}' are not measured alike; --allow-mixed compares them anyway",
                            nameOf(before.run.info.origin), nameOf(after.run.info.origin)));
  }
  for (const Measured& side : {before, after}) {
    if (const uint64_t count = launchesWithoutBorrowedTime(side.trace); count > 0) {
      doubts.push_back(
          format("no time was borrowed for {} of {}", counted(count, "launch", "launches"), side.trace.name));
    }
  }
  const auto changed = std::ranges::find_if(kernels, hasOtherCode);
  for (const Measured& side : {after, before}) {
    if (side.trace.origin.kind != Origin::Kind::dryRun || changed == kernels.end()) continue;
    doubts.push_back(format("{} never ran on a GPU, so its times are borrowed, and the code of {} changed, such as {}",
                            side.trace.name, counted(std::ranges::count_if(kernels, hasOtherCode), "kernel"),
                            shortName(changed->name)));
    break;
  }
  return doubts;
}

std::vector<std::string> notesOnConditions(const Measured& before, const Measured& after) {
  std::vector<std::string> notes;
  const auto gpuOf = [](const Measured& side) {
    return format("{} ({} SMs)", side.device().profile.name, side.device().profile.smCount());
  };
  if (gpuOf(before) != gpuOf(after))
    notes.push_back(format("the runs are from different GPUs: {} and {}", gpuOf(before), gpuOf(after)));
  if (haveOtherDrivers(before.run.info, after.run.info)) {
    notes.push_back(
        format("the runs are from different drivers: {} and {}", driverOf(before.run.info), driverOf(after.run.info)));
  }
  noteDifferences(before.run.info.conditions, after.run.info.conditions, notes);
  for (const auto& [label, side] : {std::pair("base", &before), std::pair("new", &after)}) {
    if (const auto reasons = side->run.info.conditions.throttling(); !reasons.empty())
      notes.push_back(format("in the {} run the GPU was slowed by {}", label, joined(reasons, " and ")));
    if (side->isExact() && side->run.info.expectedError > 0)
      notes.push_back(format("the {} run is simulated, and may be {:.0f}% from hardware", label,
                             100 * side->run.info.expectedError));
    if (const size_t count = side->run.repetitions.size(); !side->isExact() && count < kFewestRepetitions)
      notes.push_back(format("the {} run has {}, so its spread is assumed", label, counted(count, "repetition")));
  }
  return notes;
}

}  // namespace gpurr
