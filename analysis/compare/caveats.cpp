#include "analysis/compare/caveats.h"

#include <cmath>

#include "gpu/kernel_name.h"
#include "support/diagnostics.h"
#include "support/format.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline analysis {
namespace {

bool hasOtherCode(const Comparison::Row& kernel) {
  const bool isAdded = kernel.before.count == 0 && !kernel.after.footprint.empty();
  return isAdded || !kernel.formerName.empty() || std::ranges::any_of(kernel.reasons, &Reason::isOtherCode);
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

void noteDifferences(const Conditions& first, const Conditions& second, Notes& notes) {
  const auto noteClock = [&](std::string_view which, uint32_t before, uint32_t after) {
    if (before != 0 && after != 0 && before != after) notes.push_back(diagnostics::clocksDiffer(which, before, after));
  };
  noteClock("SM", first.smClockMhz, second.smClockMhz);
  noteClock("memory", first.memoryClockMhz, second.memoryClockMhz);
  if (first.isPaced != second.isPaced) notes.push_back(diagnostics::paceDiffers());
  if (first.sharing != second.sharing) notes.push_back(diagnostics::sharingDiffers());
  if (!first.mechanism.empty() && !second.mechanism.empty() && first.mechanism != second.mechanism)
    notes.push_back(diagnostics::mechanismsDiffer(first.mechanism, second.mechanism));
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

Notes doubtsAboutTraces(const Measured& before, const Measured& after) {
  Notes doubts;
  for (const auto& [trace, run] : {before, after}) {
    if (!trace.gaps.none()) doubts.push_back(diagnostics::traceIncomplete(trace.name, trace.gaps.describe().front()));
    if (run.info.computedOtherResults()) doubts.push_back(diagnostics::comparedResultsDiffer(trace.name));
  }
  doubts.erase(std::ranges::unique(doubts).begin(), doubts.end());
  return doubts;
}

Notes doubtsAboutTimes(const Measured& before, const Measured& after, const Criteria& criteria,
                       const std::vector<Comparison::Row>& kernels) {
  Notes doubts;
  if (before.run.info.origin != after.run.info.origin && !criteria.allowsMixedBackends) {
    doubts.push_back(
        diagnostics::backendsDiffer(nameOf(before.run.info.origin), nameOf(after.run.info.origin), Option::allowMixed));
  }
  for (const Measured& side : {before, after}) {
    if (const uint64_t count = launchesWithoutBorrowedTime(side.trace); count > 0) {
      doubts.push_back(diagnostics::launchesLackBorrowedTime(count, side.trace.name));
    }
  }
  const auto changed = std::ranges::find_if(kernels, hasOtherCode);
  for (const Measured& side : {after, before}) {
    if (side.trace.origin.kind != Origin::Kind::dryRun || changed == kernels.end()) continue;
    doubts.push_back(diagnostics::borrowedCodeChanged(side.trace.name, std::ranges::count_if(kernels, hasOtherCode),
                                                      shortName(changed->name)));
    break;
  }
  return doubts;
}

Notes notesOnConditions(const Measured& before, const Measured& after) {
  Notes notes;
  const auto gpuOf = [](const Measured& side) {
    return format("{} ({} SMs)", side.device().profile.name, side.device().profile.smCount());
  };
  if (gpuOf(before) != gpuOf(after)) notes.push_back(diagnostics::gpusDiffer(gpuOf(before), gpuOf(after)));
  if (haveOtherDrivers(before.run.info, after.run.info)) {
    notes.push_back(diagnostics::driversDiffer(driverOf(before.run.info), driverOf(after.run.info)));
  }
  noteDifferences(before.run.info.conditions, after.run.info.conditions, notes);
  for (const auto& [label, side] : {std::pair("base", &before), std::pair("new", &after)}) {
    if (const auto reasons = side->run.info.conditions.throttling(); !reasons.empty())
      notes.push_back(diagnostics::runWasThrottled(label, joined(reasons, " and ")));
    if (side->isExact() && side->run.info.expectedError > 0)
      notes.push_back(diagnostics::runIsSimulated(label, std::lround(100 * side->run.info.expectedError)));
    if (const size_t count = side->run.repetitions.size(); !side->isExact() && count < kFewestRepetitions)
      notes.push_back(diagnostics::spreadAssumed(label, count));
  }
  return notes;
}

}  // namespace gpurr::inline analysis
