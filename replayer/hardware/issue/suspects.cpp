#include "replayer/hardware/issue/suspects.h"

#include "replayer/hardware/issue/issuer.h"
#include "traces/model/launch_numbers.h"

namespace gpurr::inline replayer {

std::vector<Fault::Suspect> suspectsAmong(const Plan& plan, const Batch& batch, const Markers& markers,
                                          size_t completed, size_t issued) {
  // Events cannot be asked after a fault, so only a timestamp tells whether a step has ended.
  enum class State : uint8_t { ended, unknown, unfinished, waiting };
  std::vector<State> states(issued, State::ended);
  std::map<StreamId, State> lastInStream;
  const LaunchNumbers numbers(plan.trace);
  std::vector<Fault::Suspect> suspects;
  for (size_t index = completed; index < issued; ++index) {
    const Step& step = batch.steps[index];
    const Operation& operation = plan.trace[step.operation];
    State& ahead = lastInStream[operation.stream];
    const bool startsEarly = attributeOf(operation, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) != nullptr;
    const auto holdsItUp = [&](StepId earlier) {
      return earlier >= batch.first && states[number(earlier) - number(batch.first)] >= State::unfinished;
    };
    State& state = states[index];
    if (ahead >= (startsEarly ? State::waiting : State::unfinished) || std::ranges::any_of(step.after, holdsItUp)) {
      state = State::waiting;
    } else if (!markers.isTimestamped(index)) {
      state = State::unknown;
    } else if (!markers.isComplete(index)) {
      state = State::unfinished;
    }
    ahead = state;
    const auto* launch = operation.as<Launch>();
    if (launch != nullptr && (state == State::unknown || state == State::unfinished))
      suspects.push_back({numbers.indexOf(step.operation), plan.trace[launch->function].name});
  }
  return suspects;
}

}  // namespace gpurr::inline replayer
