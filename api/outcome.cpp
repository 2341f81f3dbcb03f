#include "api/outcome.h"

#include "support/diagnostics.h"

namespace gpurr::api {

void OutcomeBuilder::add(const Trace& trace) {
  if (!trace.gaps.none())
    addNew(outcome_.doubts, {diagnostics::traceIncomplete(trace.name, trace.gaps.describe().front())});
}

void OutcomeBuilder::add(const RunInfo& run) {
  tell(run.notes);

  outcome_.computedOtherResults = outcome_.computedOtherResults || run.computedOtherResults();
  if (!run.traits().ranCode) {
    addNew(outcome_.doubts, {diagnostics::ranNoCode()});
  } else if (!run.memory || !run.memory->isVerified()) {
    addNew(outcome_.doubts, {diagnostics::replayNotVerified(run.partition)});
  }
}

void OutcomeBuilder::tell(const Notes& notes) {
  const size_t before = told_.size();
  addNew(told_, notes);
  for (const Diagnostic& note : std::span(told_).subspan(before)) context_.note(note);
}

}  // namespace gpurr::api
