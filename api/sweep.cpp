#include "api/sweep.h"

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
  Members members = openMembers({first, second}, request.backend, context);
  FoundSplit found{{std::move(members.traces.front()), std::move(members.traces.back())},
                   {MemberName(first).range, MemberName(second).range}};
  const Job job{.members = {{&found.traces.front()}, {&found.traces.back()}},
                .protocol = Protocol::sideBySide,
                .widens = request.widens};
  found.search = searchSplits(*load(job, withoutSearch(members.backend), context), request.options);

  OutcomeBuilder outcome(context);
  for (const Trace& trace : found.traces) outcome.add(trace);
  outcome.tell(found.search.diagnostics);
  for (const RunInfo& run : found.search.runs) outcome.add(run);
  found.outcome = outcome.outcome();
  found.outcome.missedGoal = !found.search.best;
  return found;
}

}  // namespace gpurr::api
