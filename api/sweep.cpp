#include "api/sweep.h"

#include "api/files.h"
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
  requireWritable({request.output}, {request.trace, request.backend.deviceFile});
  Swept swept{openTrace(request.trace, context)};
  swept.scope = scopeOf(swept.trace, request.timed);

  SweepOptions options = request.options;
  options.keepsRuns = options.keepsRuns || !request.output.empty();
  const Job job{.members = {{&swept.trace, {swept.scope.launches}}}, .keepsPlacement = request.keepsPlacement};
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
  FoundSplit found{{openTrace(request.traces.front(), context), openTrace(request.traces.back(), context)}};
  const Job job{{{&found.traces.front()}, {&found.traces.back()}}, Protocol::sideBySide};
  found.search = searchSplits(*load(job, withoutSearch(request.backend), context), request.options);

  OutcomeBuilder outcome(context);
  for (const Trace& trace : found.traces) outcome.add(trace);
  outcome.tell(found.search.diagnostics);
  for (const RunInfo& run : found.search.runs) outcome.add(run);
  found.outcome = outcome.outcome();
  found.outcome.missedGoal = !found.search.best;
  return found;
}

}  // namespace gpurr::api
