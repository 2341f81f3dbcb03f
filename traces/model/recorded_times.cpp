#include "traces/model/recorded_times.h"

#include <algorithm>
#include <cmath>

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
  for (const auto& [operation, time] : completions.ends) ends_.set(number(operation), End{completions.clock, time});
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
  const std::optional<End> end = ends_[number(operation)];
  if (!end) return std::nullopt;
  return end->clock == Completions::Clock::gpu ? bounded(end->time - samples_.front().gpu) : onGpuClock(end->time);
}

std::optional<Repetition> RecordedTimes::timeline(const std::vector<Stream>& streams,
                                                  const std::vector<Operation>& operations) const {
  if (isEmpty()) return std::nullopt;
  RecordedTimeline timeline(*this, streams);
  for (uint64_t id = 0; id < operations.size(); ++id) timeline.add(OperationId{id}, operations[id]);
  Repetition repetition;
  for (uint64_t id = 0; id < operations.size(); ++id) {
    if (const auto interval = timeline[OperationId{id}]) repetition.set(OperationId{id}, *interval);
  }
  return repetition;
}

RecordedTimeline::RecordedTimeline(const RecordedTimes& times, const std::vector<Stream>& streams)
    : times_(times),
      ordering_(streams),
      streamFree_(streams.size(), Nanoseconds::min()),
      finished_(times.memory_),
      intervals_(times.memory_) {}

void RecordedTimeline::add(OperationId id, const Operation& operation) {
  // A free that waited for the GPU shows in when the next work was issued, and one in stream order waited for nothing.
  if (operation.as<Free>() != nullptr) return;
  const std::vector<OperationId> after = ordering_.advance(id, operation);
  if (!operation.isWork() && operation.as<GraphLaunch>() == nullptr) return;

  Nanoseconds& streamFree = streamFree_[number(operation.stream)];
  Nanoseconds ready = streamFree;
  for (const OperationId earlier : after) ready = std::max(ready, finished_[number(earlier)]);
  const std::optional<Nanoseconds> end = times_.endOf(id);
  streamFree = end.value_or(ready);
  finished_.set(number(id), streamFree);
  if (!end || operation.isUntimed) return;

  // A thread that is interrupted after its launch notes the issue late, perhaps after the end.
  const Nanoseconds arrived = std::min(times_.onGpuClock(operation.issued), *end) - kEmptyKernel;
  const Nanoseconds start = std::min(std::max(ready, arrived) + kGapBeforeKernel, *end);
  intervals_.set(number(id), Interval{start, *end});
  origin_ = std::min(origin_, start);
  end_ = std::max(end_, *end);
}

std::optional<Interval> RecordedTimeline::operator[](OperationId id) const {
  const std::optional<Interval> interval = intervals_[number(id)];
  return interval ? std::optional(Interval{interval->start - origin_, interval->end - origin_}) : std::nullopt;
}

}  // namespace gpurr::inline traces
