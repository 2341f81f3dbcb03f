#include "api/sweep.h"

#include "analysis/sweep/confirm.h"
#include "api/files.h"
#include "api/members.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

Scope scopeOf(const Trace& trace, const SweepRequest::Timed& timed) {
  return std::visit(Overloaded{[&](std::monostate) { return scopeOfTrace(trace); },
                               [&](const SweepRequest::NvtxRange& range) { return scopeOfRange(trace, range.glob); },
                               [&](SweepRequest::Graph graph) { return scopeOfGraph(trace, graph.id); },
                               [&](LaunchSpan launches) { return scopeOfLaunches(trace, launches); }},
                    timed);
}

// The search for a launch that does not repeat would be made again for every partition.
BackendChoice withoutSearch(BackendChoice backend) {
  backend.hardware.searchesForNondeterminism = false;
  return backend;
}

uint32_t splitsToConfirm(const SplitRequest& request, const Job& job) {
  constexpr uint32_t kUsualCount = 5;
  const BackendChoice& backend = request.backend;
  if (request.confirmed) {
    if (*request.confirmed == 0) throw badInput("at least one split must be confirmed");
    if (backend.kind == BackendChoice::Kind::simulator || backend.device)
      throw badInput("splits are confirmed on this machine's GPU, and the simulator was asked for");
    return *request.confirmed;
  }
  const auto hasTimes = [](const Member& member) {
    return std::ranges::any_of(member.trace->runs, [](const Run& run) { return run.typical() != nullptr; });
  };
  const bool isOpen = backend.kind == BackendChoice::Kind::automatic && !backend.device &&
                      !backend.hardware.mechanism && backend.own == nullptr;
  const bool hasRange = std::ranges::any_of(job.members, &Member::isMovable);
  return isOpen && hasRange && std::ranges::all_of(job.members, hasTimes) ? kUsualCount : 0;
}

}  // namespace

Swept sweep(const SweepRequest& request, const Context& context) {
  if (request.keepsPlacement && request.output.empty())
    throw badInput(phrase("{} is kept only in the file that {} names", Option::placement, Option::output));
  const MemberName name(request.trace);
  if (!name.range.empty() && !std::holds_alternative<std::monostate>(request.timed))
    throw badInput("{} names a range, so nothing else can be chosen to be timed", request.trace);
  requireWritable({request.output}, {name.path, request.backend.deviceFile});
  Swept swept{openTrace(name.path, context)};
  swept.scope = scopeOf(swept.trace, name.range.empty() ? request.timed : SweepRequest::NvtxRange{name.range});

  SweepOptions options = request.options;
  options.keepsRuns = options.keepsRuns || !request.output.empty();
  const Job job{.members = {{&swept.trace, {swept.scope.launches}}},
                .keepsPlacement = request.keepsPlacement,
                .widens = request.widens};
  swept.sweep = analysis::sweep(*load(job, withoutSearch(request.backend), context), swept.scope, options);

  OutcomeBuilder outcome(context);
  outcome.add(swept.trace);
  outcome.tell(swept.sweep.diagnostics);
  for (const Run& run : swept.sweep.runs) outcome.add(run.info);
  swept.outcome = outcome.outcome();
  swept.outcome.missedGoal = swept.sweep.target && !swept.sweep.smallest;
  if (request.output.empty()) return swept;

  for (Run& run : swept.sweep.runs)
    swept.trace.runs.push_back(request.options.keepsRuns ? run : std::exchange(run, Run{run.info}));
  writeTrace(swept.trace, Data::drop, request.output);
  return swept;
}

FoundSplit findSplit(const SplitRequest& request, const Context& context) {
  const auto& [first, second] = request.traces;
  std::vector<Trace> members = openMembers({first, second}, context);
  FoundSplit found{{std::move(members.front()), std::move(members.back())},
                   {MemberName(first).range, MemberName(second).range}};
  Job job{.protocol = Protocol::sideBySide, .widens = request.widens};
  for (size_t member = 0; member < found.traces.size(); ++member)
    job.members.push_back({.trace = &found.traces[member], .isMovable = !found.ranges[member].empty()});

  const uint32_t confirmed = splitsToConfirm(request, job);
  const std::unique_ptr<LoadedJob> loaded = load(job, withoutSearch(request.backend), context);
  if (confirmed > 0) {
    const auto simulated = load(job, {BackendChoice::Kind::simulator, loaded->device()}, context);
    found.search = predictAndConfirm(*simulated, *loaded, request.options, confirmed);
  } else {
    found.search = searchSplits(*loaded, request.options);
  }

  OutcomeBuilder outcome(context);
  for (const Trace& trace : found.traces) outcome.add(trace);
  outcome.tell(found.search.diagnostics);
  for (const RunInfo& run : found.search.runs) outcome.add(run);
  found.outcome = outcome.outcome();
  found.outcome.missedGoal = !found.search.best;
  return found;
}

}  // namespace gpurr::api
