#include "reports/html/headline.h"

#include "reports/text/comparison_wording.h"
#include "support/format.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::reports {
namespace {

Headline verdictHeadline(const Comparison& comparison, Spelling spelling) {
  constexpr size_t kMostGrounds = 4;
  const std::string word(nameOf(comparison.verdict));
  const std::string phrase = describeVerdict(comparison);
  Headline headline{word, word, phrase.substr(word.size() + 1)};
  for (const std::string& cause : describeCauses(comparison)) headline.grounds.push_back("Cause: " + cause);
  std::ranges::move(groundsOf(comparison, kMostGrounds, spelling), std::back_inserter(headline.grounds));
  return headline;
}

// The smallest partitions that keep the time within some factors of the largest one's.
std::vector<std::string> budgetsOf(const Curve& curve) {
  const Nanoseconds whole = curve.runs.back().run.typical()->total();
  std::vector<std::string> lines;
  for (const double factor : {1.1, 1.25, 1.5, 2.0}) {
    const auto smallest = std::ranges::find_if(
        curve.runs, [&](const Measured& one) { return ratioOf(one.run.typical()->total(), whole) <= factor; });
    lines.push_back(format("within {:g}x: {}, at {}", factor, smallest->run.info.partition,
                           formatDuration(smallest->run.typical()->total())));
  }
  return lines;
}

Headline totalHeadline(const api::Overview& overview, Spelling spelling) {
  const Comparison& comparison = overview.comparison;
  return {"plain", formatDuration(comparison.after.total),
          format("for {} on {}", counted(comparison.whole.after.count, "launch", "launches"),
                 counted(overview.runs.back().smCount(), "SM")),
          textsOf(comparison.doubts, spelling)};
}

Headline sweepHeadline(const api::Overview& overview, Spelling spelling) {
  const Comparison& comparison = overview.comparison;
  const Measured& last = overview.runs.back();
  Headline headline{"plain", overview.curves.front().knee ? "knee at " + last.run.info.partition : "no knee",
                    format("{:.2f}x the time on {} of {} SMs", ratioOf(comparison.after.total, comparison.before.total),
                           last.smCount(), overview.runs.front().smCount()),
                    textsOf(comparison.doubts, spelling)};
  std::ranges::move(budgetsOf(overview.curves.front()), std::back_inserter(headline.grounds));
  return headline;
}

}  // namespace

Headline headlineOf(const api::Overview& overview, Spelling spelling) {
  if (overview.isOfSweep) return sweepHeadline(overview, spelling);
  return overview.runs.size() == 1 ? totalHeadline(overview, spelling) : verdictHeadline(overview.comparison, spelling);
}

}  // namespace gpurr::reports
