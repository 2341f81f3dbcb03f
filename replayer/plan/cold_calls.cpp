#include "replayer/plan/cold_calls.h"

namespace gpurr::inline replayer {
namespace {

constexpr Nanoseconds kShortestCoolingPause{200'000};
// A framework is back at its usual pace after this many.
constexpr uint64_t kCallsToWarmUp = 64;
// A call that is later still was waiting for something else, such as the next request.
constexpr Nanoseconds kLongestDelay{500'000};

using Kind = std::pair<size_t, FunctionId>;
using Turn = std::pair<Kind, Kind>;  // the operation before a call, and the call

struct Call {
  Turn turn;
  Nanoseconds gap{};
  bool isCold = false;
};

void forEachCall(const Trace& trace, const auto& visit) {
  Kind before;
  Nanoseconds issuedBefore{};
  uint64_t coldLeft = 0;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    const Kind kind{operation.action.index(), launch != nullptr ? launch->function : FunctionId{}};
    if (operation.recordersPause >= kShortestCoolingPause) coldLeft = kCallsToWarmUp;
    // The gap before any other call, such as a wait, may be the GPU's doing.
    if (operation.as<GraphLaunch>() != nullptr || (operation.isWork() && !operation.isGraphNode)) {
      if (id != OperationId{0})
        visit(id, Call{{before, kind}, operation.issued - issuedBefore - operation.recordersPause, coldLeft > 0});
      if (coldLeft > 0) --coldLeft;
    }
    before = kind;
    issuedBefore = operation.issued;
  });
}

}  // namespace

std::map<OperationId, Nanoseconds> delaysOfColdCalls(const Trace& trace) {
  std::map<OperationId, Call> cold;
  forEachCall(trace, [&](OperationId id, const Call& call) {
    if (call.isCold) cold[id] = call;
  });
  if (cold.empty()) return {};

  std::map<Turn, std::vector<Nanoseconds>> warmGaps;
  for (const auto& [id, call] : cold) warmGaps.try_emplace(call.turn);
  forEachCall(trace, [&](OperationId /*id*/, const Call& call) {
    if (const auto gaps = warmGaps.find(call.turn); !call.isCold && gaps != warmGaps.end())
      gaps->second.push_back(call.gap);
  });
  std::map<Turn, Nanoseconds> usualGaps;
  for (auto& [turn, gaps] : warmGaps) {
    if (!gaps.empty()) usualGaps[turn] = std::max(Nanoseconds(0), medianOf(std::move(gaps)));
  }

  std::map<OperationId, Nanoseconds> delays;
  for (const auto& [id, call] : cold) {
    const auto usual = usualGaps.find(call.turn);
    if (usual != usualGaps.end() && call.gap > usual->second)
      delays[id] = std::min(call.gap - usual->second, kLongestDelay);
  }
  return delays;
}

}  // namespace gpurr::inline replayer
