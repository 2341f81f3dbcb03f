#include "cli/comparison_wording.h"
#include "cli/gate.h"
#include "cli/report_page.h"
#include "cli/terminal.h"
#include "cli/text_output.h"
#include "support/error.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::cli {
namespace {

// One for each trace that holds a sweep; failing that, one through the last runs of them all.
std::vector<Curve> curvesIn(const std::vector<Trace>& traces) {
  std::vector<Curve> curves;
  std::vector<Measured> lastRuns;
  for (const Trace& trace : traces) {
    std::vector<Measured> runs;
    for (const Run& run : trace.runs) runs.push_back({trace, run});
    if (auto curve = curveAmong(runs)) curves.push_back(std::move(*curve));
    lastRuns.push_back(runOf(trace));
  }
  if (auto curve = curves.empty() ? curveAmong(lastRuns) : std::nullopt) curves.push_back(std::move(*curve));
  return curves;
}

// Then that run is what the user came for, whatever a calibration has left before it.
bool onlyLastHasPlacement(const Trace& trace) {
  return !trace.runs.back().placement.empty() && trace.runs[trace.runs.size() - 2].placement.empty();
}

// The latest earlier run of the same backend, if there is one.
std::optional<Measured> predecessorOf(const Measured& measured) {
  for (size_t index = measured.index().value_or(0); index-- > 0;) {
    const Run& run = measured.trace.runs[index];
    if (run.info.origin == measured.run.info.origin && !run.repetitions.empty()) return Measured{measured.trace, run};
  }
  return std::nullopt;
}

Headline headlineOf(const Comparison& comparison) {
  constexpr size_t kMostGrounds = 4;
  const std::string word(nameOf(comparison.verdict));
  const std::string phrase = describeVerdict(comparison);
  return {word, word, phrase.substr(word.size() + 1), groundsOf(comparison, kMostGrounds)};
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

class ReportCommand : public Command {
 public:
  Syntax syntax() override {
    Syntax syntax{.name = "report",
                  .summary = "Write one HTML page with the verdict, where blocks ran, the sweep and the kernels",
                  .example = "gpurr report full.gpurr half.gpurr -o report.html",
                  .options = gate_.criteriaOptions(),
                  .flags = gate_.criteriaFlags(),
                  .operands = {{"TRACE", "The last is compared with the first; of one alone, two runs are", paths_}}};
    syntax.options.insert(syntax.options.begin(),
                          {requiredOutput("The page to write", output_),
                           runOption("--base-run", "Which run of the first trace, from 0", runBefore_),
                           runOption("--new-run", "Which run of the last trace", runAfter_)});
    return syntax;
  }

  int run() override {
    OutputFile::requireWritable(output_, gate_.criteria.limits.file);
    std::vector<Trace> traces;
    for (const std::string& path : paths_) {
      OutputFile::requireWritable(output_, path);
      traces.push_back(openTrace(path));
    }
    Report report{.curves = curvesIn(traces)};
    const bool isOfSweep = traces.size() == 1 && !report.curves.empty() && !runBefore_ && !runAfter_ &&
                           !onlyLastHasPlacement(traces.front());
    report.runs = isOfSweep ? runsToShow(report.curves.front()) : runsToShow(traces);
    for (const Measured& measured : report.runs) measured.requireTimes();
    report.comparison = compare(report.runs.front(), report.runs.back(), gate_.criteria);
    report.headline =
        isOfSweep || report.runs.size() == 1 ? plainHeadline(report, isOfSweep) : headlineOf(report.comparison);
    if (traces.size() > 2 && report.curves.empty())
      note("only the first and the last trace are shown: the others are not partitions of the same workload");

    TextOutput output(output_);
    output.write(pageOf(report));
    output.commit();
    return exit_status::kFine;
  }

 private:
  static std::vector<Measured> runsToShow(const Curve& curve) {
    return {curve.runs.back(), curve.runs[curve.knee.value_or(curve.runs.size() / 2)]};
  }

  std::vector<Measured> runsToShow(const std::vector<Trace>& traces) const {
    const Measured after = runOf(traces.back(), runAfter_);
    if (traces.size() > 1 || runBefore_) return {runOf(traces.front(), runBefore_), after};
    if (const auto before = predecessorOf(after)) return {*before, after};
    return {after};
  }

  // Where there is nothing to pass or fail.
  static Headline plainHeadline(const Report& report, bool isOfSweep) {
    const Comparison& comparison = report.comparison;
    const Measured& last = report.runs.back();
    Headline headline{"plain", formatDuration(comparison.after.total),
                      format("for {} on {}", counted(comparison.whole.after.count, "launch", "launches"),
                             counted(last.smCount(), "SM")),
                      comparison.doubts};
    if (!isOfSweep) return headline;
    std::ranges::move(budgetsOf(report.curves.front()), std::back_inserter(headline.grounds));
    headline.word = report.curves.front().knee ? "knee at " + last.run.info.partition : "no knee";
    headline.detail =
        format("{:.2f}x the time on {} of {} SMs", ratioOf(comparison.after.total, comparison.before.total),
               last.smCount(), report.runs.front().smCount());
    return headline;
  }

  std::vector<std::string> paths_;
  std::string output_;
  std::optional<size_t> runBefore_;
  std::optional<size_t> runAfter_;
  Gate gate_;
};

}  // namespace

std::unique_ptr<Command> reportCommand() { return std::make_unique<ReportCommand>(); }

}  // namespace gpurr::cli
