#include "python/native/comparing.h"

#include "api/choices.h"
#include "api/compare.h"
#include "api/files.h"
#include "api/group.h"
#include "reports/comparison.h"
#include "reports/file_sink.h"
#include "reports/group.h"
#include "reports/page.h"
#include "reports/text/table.h"
#include "support/units.h"

namespace gpurr::python {
namespace {

using namespace nb::literals;

void makeCriteria(Criteria* self, const OptionalText& threshold, const OptionalText& minChange,
                  const std::optional<Path>& limits, const OptionalText& by, bool isStructureOnly, bool allowsMixed) {
  Criteria criteria{.isStructureOnly = isStructureOnly, .allowsMixedBackends = allowsMixed};
  take("threshold", threshold, criteria.threshold, parsePercentage);
  take("min_change", minChange, criteria.minChange, parseDuration);
  take("by", by, criteria.grouping, api::parseGrouping);
  if (limits) criteria.limits = readLimits(*limits);
  new (self) Criteria(std::move(criteria));
}

Reports reportsOfGroups(const GroupComparison& compared) {
  Reports all = reportsOf(compared.comparison);
  all["json"] = written([&](Sink& out) {
    reports::writeJson(out, compared.comparison, [&](JsonWriter& json) { reports::writeRanks(json, compared); });
  });
  all["text"].insert(0, written([&](Sink& out) { reports::writeRanks(out, compared); }));
  return all;
}

Reports compare(const Path& base, const Path& renewed, std::optional<size_t> baseRun, std::optional<size_t> newRun,
                const Criteria& criteria, const Watcher& watcher) {
  return watched(watcher, [&](const api::Context& context) {
    const api::CompareRequest request{
        .before = base, .after = renewed, .runs = {baseRun, newRun}, .criteria = criteria};
    if (api::comparesGroups(request)) return reportsOfGroups(api::compareGroups(request, context));
    return reportsOf(api::compare(request, context).comparison);
  });
}

void report(const std::vector<Path>& traces, const Path& output, const Criteria& criteria, const Watcher& watcher) {
  watched(watcher, [&](const api::Context& context) {
    const api::ReportRequest request{.traces = {traces.begin(), traces.end()}, .criteria = criteria};
    api::requireWritable({output}, {criteria.limits.file});
    reports::FileSink page(output, asArgument);
    reports::writePage(page, api::report(request, context));
    page.commit();
  });
}

}  // namespace

Reports reportsOf(const Comparison& comparison) {
  return {{"json", written([&](Sink& out) { reports::writeJson(out, comparison); })},
          {"text", written([&](Sink& out) { reports::writeText(out, comparison, reports::kUsualRows); })},
          {"markdown", written([&](Sink& out) { reports::writeMarkdown(out, comparison, reports::kUsualRows); })},
          {"junit", written([&](Sink& out) { reports::writeJunit(out, comparison); })}};
}

void bindComparing(nb::module_& module) {
  nb::class_<Criteria>(module, "Criteria")
      .def("__init__", makeCriteria, "threshold"_a = nb::none(), "min_change"_a = nb::none(), "limits"_a = nb::none(),
           "by"_a = nb::none(), "structure_only"_a = false, "allow_mixed"_a = false);
  module.def("compare", compare, "base"_a, "new"_a, "base_run"_a.none(), "new_run"_a.none(), "criteria"_a, "watcher"_a);
  module.def("report", report, "traces"_a, "output"_a, "criteria"_a, "watcher"_a);
}

}  // namespace gpurr::python
