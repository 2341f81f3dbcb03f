#include "api/replay.h"

#include "analysis/compare/traces.h"
#include "api/files.h"
#include "api/members.h"
#include "gpu/rest.h"
#include "support/diagnostics.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

using Kind = BackendChoice::Kind;

// So long that gaps and copies count for nothing beside it, but short enough that the clock can count every block.
Nanoseconds waveFor(const Trace& trace) {
  constexpr double kLongestWave = 100e9;
  constexpr double kShortestWave = 1e6;
  constexpr double kLongestRun = 0x1p60;
  double blocks = 1;
  for (const Operation& operation : trace.operations) {
    if (const auto* launch = operation.as<Launch>()) blocks += static_cast<double>(launch->grid.volume());
  }
  return Nanoseconds(static_cast<int64_t>(std::clamp(kLongestRun / blocks, kShortestWave, kLongestWave)));
}

std::vector<Trace> openTraces(const ReplayRequest& request, const Context& context) {
  if (request.traces.empty()) throw badInput("no trace was given");
  std::vector<std::string> inputs = {request.backend.deviceFile};
  std::vector<std::string> names;
  for (const ReplayRequest::Entry& entry : request.traces) {
    names.push_back(entry.path);
    inputs.push_back(MemberName(entry.path).path);
  }
  const auto rests = std::ranges::count(request.traces, true, &ReplayRequest::Entry::takesRest);
  if (rests > 1 || (rests == 1 && names.size() == 1))
    throw badInput("one trace can take what the others leave").advising("a.gpurr@64 b.gpurr@rest");
  requireWritable({request.output}, inputs);
  return openMembers(names, context);
}

PartitionRules rulesWith(const ReplayRequest& request, const std::optional<PartitionSpec>& partition) {
  PartitionRules rules = request.rules;
  if (partition) rules.add({{}, *partition});
  return rules;
}

std::vector<Setting> settingsOfOneTrace(const ReplayRequest& request) {
  std::vector<Setting> settings;
  const auto add = [&](const std::optional<PartitionSpec>& partition) {
    settings.push_back({{rulesWith(request, partition)}, {}, request.pace, request.standInScale});
  };
  std::ranges::for_each(request.partitions, add);
  if (request.traces.front().partition || settings.empty()) add(request.traces.front().partition);
  return settings;
}

// A dry run has no times, so every block is simulated as taking one wave.
void countInWaves(Trace& trace, const ReplayRequest& request, const Context& context) {
  if (!request.output.empty() || request.deadline) {
    throw badInput("{} has no times to keep or to hold to a deadline", trace.name)
        .advising(phrase("record {} with {}", Option::virtualDevice, Phrase(Option::timesFrom, "TRACE")));
  }
  context.note(diagnostics::resultsInWaves(trace.name));
  const Nanoseconds wave = waveFor(trace);
  for (Operation& operation : trace.operations) {
    if (auto* launch = std::get_if<Launch>(&operation.action)) launch->blockTime = wave;
  }
}

Replayed replayAlone(Trace trace, const ReplayRequest& request, const Context& context) {
  const bool isInWaves = isDryRunWithoutTimes(trace) && request.backend.kind != Kind::hardware;
  if (isInWaves) countInWaves(trace, request, context);
  const std::vector<Setting> settings = settingsOfOneTrace(request);
  const BackendChoice backend = isInWaves ? BackendChoice{Kind::simulator, request.backend.device} : request.backend;

  OutcomeBuilder outcome(context);
  std::vector<Run> runs;
  const Job job{
      .members = {{&trace, request.launches}}, .keepsPlacement = request.keepsPlacement, .widens = request.widens};
  auto loaded = load(job, backend, context);
  loaded->prepare(settings);
  for (const Setting& setting : settings) {
    Result result = loaded->run(setting);
    outcome.tell(result.diagnostics);
    Run& run = runs.emplace_back(std::move(result.byMember.front().alone));
    if (isInWaves)
      std::erase_if(run.info.notes,
                    [](const Diagnostic& note) { return note.code() == DiagnosticCode::dryRunSimulated; });
    outcome.add(run.info);
  }
  loaded.reset();
  outcome.add(trace);

  Replayed replayed{.trace = std::move(trace), .newRuns = runs.size(), .outcome = outcome.outcome()};
  if (isInWaves) replayed.wave = waveFor(replayed.trace);
  replayed.outcome.missedGoal =
      std::ranges::any_of(runs, [&](const Run& run) { return missesOf(run, request.deadline) > 0; });
  std::ranges::move(runs, std::back_inserter(replayed.trace.runs));
  return replayed;
}

Setting settingOfSeveralTraces(const ReplayRequest& request, const Topology& topology) {
  const auto usual = request.partitions.empty() ? std::nullopt : std::optional(request.partitions.front());
  const auto partitionOf = [&](const ReplayRequest::Entry& entry) { return entry.partition ? entry.partition : usual; };
  std::vector<PartitionSpec> taken;
  for (const ReplayRequest::Entry& entry : request.traces) {
    if (!entry.takesRest) taken.push_back(partitionOf(entry).value_or(PartitionSpec("all")));
  }
  Setting setting{.pace = request.pace, .standInScale = request.standInScale};
  for (const ReplayRequest::Entry& entry : request.traces) {
    setting.byMember.push_back(rulesWith(request, entry.takesRest ? restOf(taken, topology) : partitionOf(entry)));
    setting.priorities.push_back(entry.priority);
  }
  return setting;
}

Replayed replaySideBySide(std::vector<Trace> members, const ReplayRequest& request, const Context& context) {
  if (request.partitions.size() > 1)
    throw badInput("traces side by side get one partition each").advising("a.gpurr@P b.gpurr@Q");
  Job job{.protocol = Protocol::sideBySide, .keepsPlacement = request.keepsPlacement, .widens = request.widens};
  OutcomeBuilder outcome(context);
  for (const Trace& trace : members) {
    outcome.add(trace);
    const bool isRange = !MemberName(request.traces[job.members.size()].path).range.empty();
    job.members.push_back({&trace, request.launches, /*isMovable=*/isRange});
  }

  auto loaded = load(job, request.backend, context);
  const Setting setting = settingOfSeveralTraces(request, loaded->device().topology);
  Result result = loaded->run(setting);
  loaded.reset();
  Trace merged = mergeTenants(tenantsOf(job, setting), result.byMember);
  outcome.tell(result.diagnostics);
  outcome.add(merged.runs.front().info);
  // The merged run has only what the members did together.
  for (const MemberRuns& runs : result.byMember) {
    if (runs.alone.info.computedOtherResults() && !runs.together.info.computedOtherResults())
      outcome.add(runs.alone.info);
  }

  Replayed replayed{std::move(merged), 1, std::nullopt, std::move(members), std::move(result.byMember),
                    outcome.outcome()};
  replayed.outcome.missedGoal = std::ranges::any_of(
      replayed.byMember, [&](const MemberRuns& runs) { return missesOf(runs.together, request.deadline) > 0; });
  return replayed;
}

}  // namespace

Replayed replay(const ReplayRequest& request, const Context& context) {
  std::vector<Trace> members = openTraces(request, context);
  Replayed replayed = members.size() == 1 ? replayAlone(std::move(members.front()), request, context)
                                          : replaySideBySide(std::move(members), request, context);
  if (!request.output.empty()) writeTrace(replayed.trace, Data::drop, request.output);
  return replayed;
}

}  // namespace gpurr::api
