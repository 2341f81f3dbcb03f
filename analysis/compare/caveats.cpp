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

void doubtUnpaired(const Comparison& result, const std::vector<Comparison::Row>& unpaired, Notes& doubts) {
  using Row = Comparison::Row;
  constexpr double kMuch = 0.2;
  struct Side {
    uint64_t kernels = 0;
    double share = 0;
    const Row* largest = nullptr;
  };
  const auto sideOf = [&](Comparison::Share Row::* share) {
    // A recording has no time for the nodes of a graph, so those go by their count.
    Side side;
    double count = 0;
    double time = 0;
    for (const Row& row : unpaired) {
      if ((row.*share).count == 0) continue;
      ++side.kernels;
      count += static_cast<double>((row.*share).count);
      time += static_cast<double>((row.*share).time.count());
      if (side.largest == nullptr || (row.*share).time > (side.largest->*share).time) side.largest = &row;
    }
    const Comparison::Side& all = share == &Row::before ? result.before : result.after;
    side.share = result.judgesTimes && time > 0
                     ? time / static_cast<double>(all.work.count())
                     : count / std::max(1.0, static_cast<double>((result.whole.*share).count));
    return side;
  };
  const Side before = sideOf(&Row::before);
  const Side after = sideOf(&Row::after);
  // What one side alone has was added or removed. Only what both have left over may be the same work, unrecognised.
  const double share = std::min(before.share, after.share);
  if (share <= kMuch || before.largest == nullptr || after.largest == nullptr) return;
  doubts.push_back(diagnostics::muchIsUnpaired(before.kernels, shortName(before.largest->name), after.kernels,
                                               shortName(after.largest->name), std::lround(100 * share),
                                               result.before.run ? "work" : "kernels"));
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
