#include "traces/model/recorded_times.h"

#include <algorithm>
#include <cmath>

#include "traces/model/ordering.h"

namespace gpurr::inline traces {
namespace {

// Over a short window, the jitter of two samples would pass for drift. Crystals are better than this.
constexpr double kMostDrift = 200e-6;

// Keeps the arithmetic in range whatever a file says; it is more than two years.
Nanoseconds bounded(Nanoseconds time) {
  constexpr Nanoseconds kLimit{int64_t{1} << 56};
  return std::clamp(time, -kLimit, kLimit);
}

}  // namespace

void RecordedTimes::add(const Completions& completions) {
  for (const auto& [operation, time] : completions.ends) {
    if (number(operation) >= ends_.size()) ends_.resize(number(operation) + 1);
    ends_[number(operation)] = End{completions.clock, time};
  }
}

// GPU times count from the first sample here.
Nanoseconds RecordedTimes::onGpuClock(Nanoseconds host) const {
  const ClockSample& first = samples_.front();
  const auto hostSpan = static_cast<double>((samples_.back().host - first.host).count());
  const auto gpuSpan = static_cast<double>((samples_.back().gpu - first.gpu).count());
  const double drift = hostSpan > 0 ? std::clamp(gpuSpan / hostSpan - 1, -kMostDrift, kMostDrift) : 0;
  const Nanoseconds elapsed = bounded(host - first.host);
  return elapsed + Nanoseconds(std::llround(static_cast<double>(elapsed.count()) * drift));
}

std::optional<Nanoseconds> RecordedTimes::endOf(OperationId operation) const {
  const std::optional<End> end = number(operation) < ends_.size() ? ends_[number(operation)] : std::nullopt;
  if (!end) return std::nullopt;
  return end->clock == Completions::Clock::gpu ? bounded(end->time - samples_.front().gpu) : onGpuClock(end->time);
}

std::optional<Repetition> RecordedTimes::timeline(const std::vector<Stream>& streams,
                                                  const std::vector<Operation>& operations) const {
  if (ends_.empty() || samples_.empty()) return std::nullopt;

  Ordering ordering(streams);
  std::vector<Nanoseconds> streamFree(streams.size(), Nanoseconds::min());
  std::vector<Nanoseconds> finished(operations.size());
  std::vector<std::pair<OperationId, Interval>> timed;
  Nanoseconds origin = Nanoseconds::max();
  for (uint64_t index = 0; index < operations.size(); ++index) {
    const Operation& operation = operations[index];
    const std::vector<OperationId> after = ordering.advance(OperationId{index}, operation);
    if (!operation.isWork() && operation.as<GraphLaunch>() == nullptr) continue;

    Nanoseconds ready = streamFree[number(operation.stream)];
    for (const OperationId earlier : after) ready = std::max(ready, finished[number(earlier)]);
    const std::optional<Nanoseconds> end = endOf(OperationId{index});
    finished[index] = streamFree[number(operation.stream)] = end.value_or(ready);
    if (!end || operation.isUntimed) continue;

    // A thread that is interrupted after its launch notes the issue late, perhaps after the end.
    const Nanoseconds arrived = std::min(onGpuClock(operation.issued), *end) - kEmptyKernel;
    const Nanoseconds start = std::min(std::max(ready, arrived) + kGapBeforeKernel, *end);
    timed.emplace_back(OperationId{index}, Interval{start, *end});
    origin = std::min(origin, start);
  }

  Repetition repetition;
  for (const auto& [id, interval] : timed) repetition.set(id, {interval.start - origin, interval.end - origin});
  return repetition;
}

}  // namespace gpurr::inline traces
