#include "replayer/plan/host_clock.h"

#include "replayer/plan/cold_calls.h"

namespace gpurr::inline replayer {
namespace {

// A callback is over this long after it began, and a nanosecond later for each byte that it takes.
constexpr Nanoseconds kLongestEmptyCallback{200'000};

// The more a program does between two calls, the more of the recorder has left the CPU's caches. The figures are from
// a loop of launches and from a server; see docs/measurements.md. A copy or fill counts alike.
Nanoseconds costOfCallAfter(Nanoseconds gap) {
  return std::clamp(gap, Nanoseconds(0), std::clamp(gap / 25, Nanoseconds(550), Nanoseconds(2000)));
}

}  // namespace

HostClock::HostClock(const Trace& trace) : trace_(trace), coldDelays_(delaysOfColdCalls(trace)) {
  if (!trace.runs.empty() && trace.runs.front().info.origin == RunOrigin::recording)
    recorded_ = trace.runs.front().typical();
}

void HostClock::advance(OperationId id, const Operation& operation) {
  before_ = now();
  issued_ = operation.issued;
  lost_ = std::clamp(lost_ + operation.recordersPause, lost_, std::max(lost_, issued_));
  if (const auto delay = coldDelays_.find(id); delay != coldDelays_.end()) lost_ += delay->second;
  const std::optional<Interval> interval = recorded_ != nullptr ? (*recorded_)[id] : std::nullopt;
  if (!interval) return;

  if (!runStart_) runStart_ = issued_ - interval->start;
  lost_ += costOfCallAfter(now() - before_);
  if (const auto* copy = operation.as<Copy>(); copy != nullptr && copy->involvesHost()) {
    const Nanoseconds forBytes(std::min<uint64_t>(copy->extent.bytes(), UINT32_MAX));
    unseenCallbacks_[operation.stream] = {id, *runStart_ + interval->end + kLongestEmptyCallback + forBytes};
  }
}

void HostClock::noteWait(std::span<const OperationId> seen) {
  bool wasDrawnOut = false;
  for (const OperationId work : seen) {
    const auto callback = unseenCallbacks_.find(trace_[work].stream);
    if (callback == unseenCallbacks_.end() || callback->second.copy > work) continue;
    // If it returned later than that, the program had been busy, and did not wait at all.
    wasDrawnOut = wasDrawnOut || issued_ <= callback->second.overBy;
    unseenCallbacks_.erase(callback);
  }
  if (wasDrawnOut) lost_ += std::max(Nanoseconds(0), now() - before_);
}

}  // namespace gpurr::inline replayer
