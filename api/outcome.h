// What a script wants to know about some replays, without reading their numbers.
#pragma once

#include "api/context.h"
#include "traces/model/trace.h"

namespace gpurr::api {

struct Outcome {
  bool computedOtherResults = false;
  bool missedGoal = false;  // a deadline or a target, or no split can run
  Notes doubts;             // why a trace is not complete or a replay is not verified

  bool hasFinding() const { return computedOtherResults || missedGoal; }
};

// Gathers the outcome of one call's replays, and passes each of their notes on once.
class OutcomeBuilder {
 public:
  explicit OutcomeBuilder(const Context& context) : context_(context) {}

  void add(const Trace& trace);
  void add(const RunInfo& run);

  void tell(const Notes& notes);
  const Outcome& outcome() const { return outcome_; }

 private:
  const Context& context_;
  Notes told_;
  Outcome outcome_;
};

}  // namespace gpurr::api
