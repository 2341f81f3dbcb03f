#include "analysis/ranks/group_comparison.h"

#include <algorithm>

#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::inline analysis {
namespace {

int severityOf(Verdict verdict) {
  if (fails(verdict)) return 3;
  if (verdict == Verdict::inconclusive) return 2;
  return verdict == Verdict::faster ? 1 : 0;
}

void requireRanksOf(const Group& one, const Group& other) {
  for (size_t member = 0; member < one.traces().size(); ++member) {
    if (!other.memberWith(one.rankOf(member)))
      throw badInput("the other group has no rank {} to compare with {}", one.rankOf(member),
                     one.traces()[member].name);
  }
}

// Of its kernels that talk to no other GPU.
Nanoseconds ownGrowthIn(const Comparison& comparison, const Trace& after) {
  Nanoseconds growth{};
  for (const Comparison::Row& row : comparison.kernels) {
    const auto isPeers = [&](const Function& function) {
      return function.name == row.name && function.waitsForPeers();
    };
    if (std::ranges::none_of(after.functions, isPeers)) growth += row.change();
  }
  return growth;
}

}  // namespace

GroupComparison compareGroups(const Group& before, const Group& after, RunChoice runs, const Criteria& criteria) {
  requireRanksOf(before, after);
  requireRanksOf(after, before);
  GroupComparison result{summarize(before), summarize(after)};
  std::tuple<int, bool, Nanoseconds> worst{-1, false, {}};
  for (size_t member = 0; member < after.traces().size(); ++member) {
    const Trace& trace = after.traces()[member];
    Comparison comparison = compareTraces(before.traces()[member], trace, runs, criteria);
    result.verdicts.push_back(comparison.verdict);
    // A recording does not time the kernels within a graph, and then only the waiting tells.
    const bool isNewlyAwaited =
        result.after.slowest == after.rankOf(member) && result.before.slowest != result.after.slowest;
    const std::tuple weight{severityOf(comparison.verdict), isNewlyAwaited, ownGrowthIn(comparison, trace)};
    if (weight <= worst) continue;
    worst = weight;
    result.shown = member;
    result.comparison = std::move(comparison);
  }

  Comparison& shown = result.comparison;
  const auto failing = std::ranges::count_if(result.verdicts, [](Verdict one) { return severityOf(one) > 1; });
  shown.notes.insert(shown.notes.begin(),
                     diagnostics::rankIsShown(result.verdicts.size(), failing, after.rankOf(result.shown)));
  if (after.traces().size() < after.size() && !fails(shown.verdict)) {
    shown.verdict = Verdict::inconclusive;
    shown.doubts.push_back(diagnostics::ranksAbsent(after.traces().size(), after.size()));
  }
  return result;
}

}  // namespace gpurr::inline analysis
