#include "analysis/compare/traces.h"

#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::inline analysis {

bool isDryRunWithoutTimes(const Trace& trace) {
  return trace.origin.kind == Origin::Kind::dryRun &&
         std::ranges::all_of(trace.runs, [](const Run& run) { return run.repetitions.empty(); });
}

Comparison compareTraces(const Trace& before, const Trace& after, RunChoice runs, Criteria criteria) {
  const bool lacksTimes = !criteria.isStructureOnly && (isDryRunWithoutTimes(before) || isDryRunWithoutTimes(after));
  if (lacksTimes) criteria.isStructureOnly = true;
  Comparison result = compare(runOf(before, runs.before), runOf(after, runs.after), criteria);
  if (lacksTimes) result.notes.insert(result.notes.begin(), diagnostics::onlyStructureJudged());
  return result;
}

Comparison compareRunsOf(const Trace& trace, RunChoice runs, const Criteria& criteria) {
  const Measured after = runOf(trace, runs.after);
  const size_t position = after.index().value_or(0);
  if (!runs.before && position == 0)
    throw badInput("{} has no earlier run to compare with", trace.name).advising("a second trace");
  return compare(runOf(trace, runs.before.value_or(position - 1)), after, criteria);
}

Comparison compareSubstituted(const Measured& recorded, const Measured& renewed, Criteria criteria) {
  criteria.isInterleaved = true;
  Comparison result = compare(recorded, renewed, criteria);
  if (renewed.run.info.computedOtherResults()) result.verdict = Verdict::worse;
  return result;
}

Comparison nothingSubstituted(const std::string& trace, const std::string& build) {
  Comparison result{.before = {trace}, .after = {build}, .judgesTimes = false};
  result.verdict = Verdict::inconclusive;
  result.whole.name = "total";
  result.doubts.push_back(diagnostics::noKernelMatches(build, trace));
  return result;
}

}  // namespace gpurr::inline analysis
