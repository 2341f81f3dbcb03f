#include "api/report.h"

#include "api/files.h"
#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::api {
namespace {

// One curve for each trace that holds a sweep. If none does, one curve through the last runs of all the traces.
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

// If so, the user wants to see that run, even if a calibration left a curve before it.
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

std::vector<Measured> runsToShow(const Curve& curve) {
  return {curve.runs.back(), curve.runs[curve.knee.value_or(curve.runs.size() / 2)]};
}

std::vector<Measured> runsToShow(const std::vector<Trace>& traces, RunChoice choice) {
  const Measured after = runOf(traces.back(), choice.after);
  if (traces.size() > 1 || choice.before) return {runOf(traces.front(), choice.before), after};
  if (const auto before = predecessorOf(after)) return {*before, after};
  return {after};
}

}  // namespace

Overview report(const ReportRequest& request, const Context& context) {
  if (request.traces.empty()) throw badInput("a report needs at least one trace");
  const auto traces = std::make_shared<std::vector<Trace>>();
  for (const std::string& path : request.traces) traces->push_back(openTrace(path, context));

  Overview overview{.traces = traces, .curves = curvesIn(*traces)};
  overview.isOfSweep = traces->size() == 1 && !overview.curves.empty() && !request.runs.before && !request.runs.after &&
                       !onlyLastHasPlacement(traces->front());
  overview.runs = overview.isOfSweep ? runsToShow(overview.curves.front()) : runsToShow(*traces, request.runs);
  for (const Measured& measured : overview.runs) measured.requireTimes();
  overview.comparison = analysis::compare(overview.runs.front(), overview.runs.back(), request.criteria);
  if (traces->size() > 2 && overview.curves.empty()) context.note(diagnostics::middleTracesNotShown());
  return overview;
}

}  // namespace gpurr::api
