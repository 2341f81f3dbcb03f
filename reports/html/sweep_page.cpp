#include "reports/deployment.h"
#include "reports/html/template.h"
#include "reports/page.h"
#include "support/text.h"

namespace gpurr::reports {

// Made by cmake/EmbedPage.cmake.
extern const std::string_view kSweepTemplate;

namespace {

// Its `sms` and `partition` are the first member's, so that the plots of two members line up.
struct Dot {
  std::string partition;
  uint32_t sms = 0;
  Nanoseconds time{};
  double error = 0;
  bool isChosen = false;
  bool isMeasured = false;
};

struct Level {
  std::string kind;
  std::string label;
  Nanoseconds time{};
};

struct Plot {
  std::string title;
  std::vector<Dot> dots;
  std::vector<Level> levels;
};

struct Page {
  std::string answer;
  bool hasAnswer = false;
  std::string axis;
  std::vector<Plot> plots;
  std::vector<std::string> commands;
  std::string gpu;
  bool wasInterrupted = false;
};

void writePlot(JsonWriter& json, const Plot& plot) {
  json.field("title", printable(plot.title));
  json.objects("dots", plot.dots, [&](const Dot& dot) {
    json.field("partition", dot.partition);
    json.field("sms", dot.sms);
    json.field("time", dot.time);
    json.field("error", dot.error);
    json.field("isChosen", dot.isChosen);
    json.field("isMeasured", dot.isMeasured);
  });
  json.objects("levels", plot.levels, [&](const Level& level) {
    json.field("kind", level.kind);
    json.field("label", level.label);
    json.field("time", level.time);
  });
}

void write(Sink& out, const Page& page) {
  writeFilledIn(out, kSweepTemplate, [&](JsonWriter& json) {
    json.field("answer", page.answer + (page.wasInterrupted ? ", before the sweep was interrupted" : ""));
    json.field("hasAnswer", page.hasAnswer);
    json.field("axis", printable(page.axis));
    json.field("gpu", printable(page.gpu));
    json.array("commands", [&] {
      for (const std::string& command : page.commands) json.value(printable(command));
    });
    json.objects("plots", page.plots, [&](const Plot& plot) { writePlot(json, plot); });
  });
}

Plot plotFor(const std::string& name, const std::optional<Target>& target) {
  if (!target) return {name};
  return {.title = target->percentile ? format("{}, at p{}", name, *target->percentile) : name,
          .levels = {{"target", "target", target->time}}};
}

Plot plotOf(const api::FoundSplit& found, size_t member) {
  const SplitSearch& search = found.search;
  Plot plot = plotFor(found.traces[member].name, search.targets[member]);
  for (size_t index = 0; index < search.splits.size(); ++index) {
    const auto& [shares, obstacle, favoured, isMeasured] = search.splits[index];
    if (obstacle) continue;
    plot.dots.push_back({shares[0].partition, shares[0].sms, shares[member].judged, shares[member].expectedError,
                         index == search.chosen(), isMeasured});
  }
  if (!search.shared.obstacle) plot.levels.push_back({"unsplit", "not split", search.shared.shares[member].judged});
  for (const auto& [shares, obstacle, favoured, isMeasured] : search.prioritised) {
    if (!obstacle)
      plot.levels.push_back({"priority", favoured == member ? "high priority" : "low priority", shares[member].judged});
  }
  return plot;
}

}  // namespace

void writePage(Sink& out, const api::Swept& swept) {
  const Sweep& sweep = swept.sweep;
  const std::optional<size_t> meeting = sweep.recommended ? sweep.recommended : sweep.smallest;
  const std::optional<size_t> chosen = sweep.target ? meeting : sweep.knee;
  Plot plot = plotFor(
      format("{}: {}", swept.trace.name, swept.scope.name),
      sweep.target ? std::optional(Target{.time = *sweep.target, .percentile = sweep.percentile}) : std::nullopt);
  for (size_t index = 0; index < sweep.points.size(); ++index) {
    const Sweep::Point& point = sweep.points[index];
    if (!point.obstacle)
      plot.dots.push_back({point.partition, point.sms, point.judged, point.expectedError, index == chosen,
                           sweep.runs.back().info.traits().isMeasured});
  }
  std::string answer = sweep.target ? "No partition meets the target" : "There is no knee";
  if (chosen) answer = sweep.points[*chosen].partition + (sweep.target ? " meets the target" : " is the knee");
  write(out, {.answer = answer,
              .hasAnswer = chosen.has_value(),
              .axis = "SMs",
              .plots = {plot},
              .gpu = swept.trace.deviceOf(sweep.runs.back()).profile.name,
              .wasInterrupted = sweep.wasInterrupted});
}

void writePage(Sink& out, const api::FoundSplit& found) {
  const SplitSearch& search = found.search;
  Page page{.answer = search.hasTargets() ? "No split meets every target" : "No split can run",
            .hasAnswer = search.best.has_value(),
            .axis = format("SMs of {}; the other has the rest", found.traces[0].name),
            .plots = {plotOf(found, 0), plotOf(found, 1)},
            .gpu = search.device.profile.name,
            .wasInterrupted = search.wasInterrupted};
  if (search.best) {
    const auto& [first, second] = search.splits[search.chosen().value()].shares;
    page.answer = format("Split into {} and the other {} SMs", first.partition, second.sms);
    page.commands = deploymentOf(found, out.spelling()).runCommands;
  }
  write(out, page);
}

}  // namespace gpurr::reports
