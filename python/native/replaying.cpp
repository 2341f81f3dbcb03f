// Replays and sweeps.

#include "api/choices.h"
#include "api/files.h"
#include "api/replay.h"
#include "api/sweep.h"
#include "gpu/device_file.h"
#include "python/native/comparing.h"
#include "python/native/json_and_text.h"
#include "reports/comparison.h"
#include "reports/replay.h"
#include "reports/sweep.h"
#include "reports/verification.h"
#include "support/units.h"

namespace gpurr::python {
namespace {

using namespace nb::literals;
using Level = WorkSelector::Level;
using Texts = std::vector<std::string>;

void makeBackend(api::BackendChoice* self, const OptionalText& backend, const std::optional<Path>& device,
                 const OptionalText& repeat, const OptionalText& watchdog, const OptionalText& mechanism) {
  api::BackendChoice choice;
  take("backend", backend, choice.kind, api::parseBackend);
  take("device", device, choice.device, [](const std::string& name) { return loadDevice(name); });
  take("repeat", repeat, choice.hardware.repetitions, api::parseRepetitions);
  take("watchdog", watchdog, choice.hardware.watchdog, api::parseWatchdog);
  take("mechanism", mechanism, choice.hardware.mechanism, api::parseMechanism);
  if (device) choice.deviceFile = deviceFileOf(*device);
  new (self) api::BackendChoice(std::move(choice));
}

void makeReplayRequest(api::ReplayRequest* self, const api::BackendChoice& backend, const std::optional<Path>& output,
                       const Texts& byStream, const Texts& byKernel, const Texts& byLaunch,
                       const OptionalText& launches, const OptionalText& pace, const OptionalText& deadline,
                       const OptionalText& standInScale, bool keepsPlacement, bool widens) {
  api::ReplayRequest request{.keepsPlacement = keepsPlacement, .backend = backend, .output = output.value_or("")};
  request.widens = widens;
  for (const std::string& rule : byStream) request.rules.add(Level::stream, rule);
  for (const std::string& rule : byKernel) request.rules.add(Level::kernel, rule);
  for (const std::string& rule : byLaunch) request.rules.add(Level::launch, rule);
  take("launches", launches, request.launches.timed, parseLaunchSpan);
  take("pace", pace, request.pace, api::parsePace);
  take("deadline", deadline, request.deadline, parseDuration);
  take("stand_in_scale", standInScale, request.standInScale, api::parseScale);
  new (self) api::ReplayRequest(std::move(request));
}

void addTrace(api::ReplayRequest& request, const Path& path, const OptionalText& partition) {
  take("partition", partition, request.traces.emplace_back(api::ReplayRequest::Entry{path}).partition,
       [](const std::string& text) { return PartitionSpec(text); });
}

void writeText(Sink& out, const api::Replayed& replayed, Deadline deadline) {
  if (!replayed.members.empty())
    return reports::writeSideBySide(out, replayed.trace, replayed.members, replayed.byMember, deadline);
  if (replayed.wave)
    return reports::writeWaves(out, replayed.trace, replayed.runs(), *replayed.wave, /*listsAll=*/false);
  reports::writeRuns(out, replayed.trace, replayed.runs(), deadline, /*listsAll=*/false);
}

void writeJson(Sink& out, const api::Replayed& replayed, Deadline deadline) {
  if (!replayed.members.empty())
    return reports::writeSideBySideAsJson(out, replayed.trace, replayed.members, replayed.byMember, deadline);
  if (replayed.wave) return reports::writeWavesAsJson(out, replayed.trace, replayed.runs(), *replayed.wave);
  reports::writeTotalsAsJson(out, replayed.runs().back(), deadline);
}

// Without an output, a run that has times goes to `scratch`, so that it can still be compared.
Reports replay(const api::ReplayRequest& request, const std::optional<Path>& scratch, const Watcher& watcher) {
  return watched(watcher, [&](const api::Context& context) -> Reports {
    const api::Replayed replayed = api::replay(request, context);
    if (scratch && !replayed.wave) api::writeTrace(replayed.trace, Data::drop, *scratch);
    return {{"json", written([&](Sink& out) { writeJson(out, replayed, request.deadline); })},
            {"text", written([&](Sink& out) { writeText(out, replayed, request.deadline); })},
            {"outcome", asJson(replayed.outcome)}};
  });
}

Reports substitute(const api::ReplayRequest& replay, const Path& build, const Texts& tolerances,
                   const Criteria& criteria, bool allowsDrift, const Watcher& watcher) {
  api::SubstituteRequest request{.build = build, .criteria = criteria, .allowsDrift = allowsDrift};
  for (const std::string& tolerance : tolerances) request.tolerances.push_back(Tolerance::parse(tolerance));
  return watched(watcher, [&](const api::Context& context) {
    const api::Substituted result = api::replaySubstituted(replay, request, context);
    Reports all = reportsOf(result.comparison);
    all["json"] = written([&](Sink& out) {
      reports::writeJson(out, result.comparison,
                         [&](JsonWriter& json) { reports::writeOutputs(json, result.outputs); });
    });
    if (result.outputs) all["text"] += "outputs: " + reports::describe(*result.outputs) + "\n";
    if (result.results) all["text"] += "results: " + reports::describe(*result.results) + "\n";
    all["outcome"] = asJson(result.outcome);
    return all;
  });
}

Reports rank(const api::ReplayRequest& replay, const std::vector<Path>& builds, const Texts& tolerances,
             const Watcher& watcher) {
  api::RankRequest request{{builds.begin(), builds.end()}};
  std::ranges::transform(tolerances, std::back_inserter(request.tolerances), Tolerance::parse);
  return watched(watcher, [&](const api::Context& context) {
    return jsonAndTextOf(api::rankSubstitutes(replay, request, context));
  });
}

void makeSweepOptions(SweepOptions* self, const OptionalText& target, const OptionalText& sizes,
                      const OptionalText& layout, std::optional<size_t> top) {
  SweepOptions options;
  take("target", target, options.target, parseTarget);
  take("sizes", sizes, options.sizes, api::parseSizes);
  take("layout", layout, options.layouts, api::parseLayouts);
  options.topKernels = top.value_or(options.topKernels);
  new (self) SweepOptions(std::move(options));
}

api::SweepRequest::Timed timedPart(const OptionalText& range, std::optional<uint64_t> graph,
                                   const OptionalText& launches) {
  if (std::ranges::count(std::array{range.has_value(), graph.has_value(), launches.has_value()}, true) > 1)
    throw badInput("only one of range, graph and launches can be given");
  if (range) return api::SweepRequest::NvtxRange{*range};
  if (graph) return api::SweepRequest::Graph{*graph};
  if (launches) return parseLaunchSpan(*launches);
  return {};
}

Reports sweep(const Path& trace, const SweepOptions& options, const api::BackendChoice& backend,
              const OptionalText& range, std::optional<uint64_t> graph, const OptionalText& launches,
              const std::optional<Path>& output, bool keepsPlacement, bool widens, const Watcher& watcher) {
  const api::SweepRequest request{.trace = trace,
                                  .timed = timedPart(range, graph, launches),
                                  .options = options,
                                  .backend = backend,
                                  .output = output.value_or(""),
                                  .keepsPlacement = keepsPlacement,
                                  .widens = widens};
  return watched(watcher, [&](const api::Context& context) -> Reports {
    const api::Swept swept = api::sweep(request, context);
    return {
        {"json", written([&](Sink& out) { reports::writeSweepAsJson(out, swept.trace, swept.scope, swept.sweep); })},
        {"text", written([&](Sink& out) { reports::writeSweep(out, swept.trace, swept.scope, swept.sweep); })},
        {"outcome", asJson(swept.outcome)}};
  });
}

}  // namespace

void bindReplaying(nb::module_& module) {
  nb::class_<api::BackendChoice>(module, "Backend")
      .def("__init__", makeBackend, "backend"_a.none(), "device"_a.none(), "repeat"_a.none(), "watchdog"_a.none(),
           "mechanism"_a.none());
  nb::class_<api::ReplayRequest>(module, "ReplayRequest")
      .def("__init__", makeReplayRequest, "backend"_a, "output"_a = nb::none(), "stream_partition"_a = Texts(),
           "kernel_partition"_a = Texts(), "launch_partition"_a = Texts(), "launches"_a = nb::none(),
           "pace"_a = nb::none(), "deadline"_a = nb::none(), "stand_in_scale"_a = nb::none(), "placement"_a = false,
           "widen"_a = false)
      .def("add_trace", addTrace, "path"_a, "partition"_a.none());
  nb::class_<SweepOptions>(module, "SweepOptions")
      .def("__init__", makeSweepOptions, "target"_a.none(), "sizes"_a.none(), "layout"_a.none(), "top"_a.none());

  module.def("replay", replay, "request"_a, "scratch"_a.none(), "watcher"_a);
  module.def("substitute", substitute, "request"_a, "build"_a, "tolerances"_a, "criteria"_a, "allow_drift"_a,
             "watcher"_a);
  module.def("rank", rank, "request"_a, "builds"_a, "tolerances"_a, "watcher"_a);
  module.def("sweep", sweep, "trace"_a, "options"_a, "backend"_a, "range"_a.none(), "graph"_a.none(),
             "launches"_a.none(), "output"_a.none(), "placement"_a, "widen"_a, "watcher"_a);
}

}  // namespace gpurr::python
