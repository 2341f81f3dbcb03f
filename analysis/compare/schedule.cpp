#include "analysis/compare/schedule.h"

#include "traces/model/ordering.h"

namespace gpurr::inline analysis {
namespace {

class WaitFinder {
 public:
  explicit WaitFinder(const Trace& trace) : issuedTo_(trace.streams.size()), awaitedIn_(trace.streams.size()) {}

  void add(OperationId id, const Operation& operation) {
    const size_t stream = number(operation.stream);
    operation.visit(
        [&](const OneOf<Launch, Copy, Fill> auto&) {
          if (operation.isUntimed) return;
          if (hasWaited_ && !hasFreed_) found_.push_back(id);
          hasWaited_ = hasFreed_ = false;
          issuedTo_[stream] = ++issued_;
        },
        [&](const RecordEvent& record) { events_[record.event] = {stream, issuedTo_[stream]}; },
        [&](const HostWait& wait) { add(wait, stream); },
        // A trace without data has a host wait in the place of each check.
        [&](const Check&) { add(HostWait(), stream); }, [&](const Free&) { hasFreed_ = true; },
        [](const OneOf<WaitForEvent, Allocate, GraphLaunch> auto&) {});
  }

  std::vector<OperationId> found() && { return std::move(found_); }

 private:
  void add(const HostWait& wait, size_t stream) {
    if (wait.target == HostWait::For::device) {
      hasWaited_ = hasWaited_ || issued_ > awaited_;
      awaited_ = issued_;
      return;
    }
    if (wait.target == HostWait::For::event) {
      // Work that was queued behind the event keeps the stream busy.
      const auto event = events_.find(wait.event);
      if (event == events_.end() || event->second.second != issuedTo_[event->second.first]) return;
      stream = event->second.first;
    }
    hasWaited_ = hasWaited_ || issuedTo_[stream] > std::max(awaited_, awaitedIn_[stream]);
    awaitedIn_[stream] = issuedTo_[stream];
  }

  // These hold positions among the work, from 1.
  uint64_t issued_ = 0;
  uint64_t awaited_ = 0;
  std::vector<uint64_t> issuedTo_;  // by stream
  std::vector<uint64_t> awaitedIn_;
  std::map<EventId, std::pair<size_t, uint64_t>> events_;  // the stream, and its last work before the event

  bool hasWaited_ = false;  // since the last work
  bool hasFreed_ = false;
  std::vector<OperationId> found_;
};

}  // namespace

std::vector<OperationId> workAfterHostWaits(const Trace& trace) {
  WaitFinder finder(trace);
  trace.forEachOperation([&](OperationId id, const Operation& operation) { finder.add(id, operation); });
  return std::move(finder).found();
}

uint64_t longestChainOf(const Trace& trace) {
  Ordering ordering(trace.streams);
  std::vector<uint64_t> upToOperation(trace.operations.size());
  std::vector<uint64_t> inStream(trace.streams.size());
  uint64_t longest = 0;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::vector<OperationId> awaited = ordering.advance(id, operation);
    if (!operation.isWork()) return;
    uint64_t& chain = inStream[number(operation.stream)];
    for (const OperationId other : awaited) chain = std::max(chain, upToOperation[number(other)]);
    if (!operation.isUntimed) ++chain;
    upToOperation[number(id)] = chain;
    longest = std::max(longest, chain);
  });
  return longest;
}

double Activity::overlappedShare() const {
  const Nanoseconds work = busy + overlapped;
  return work.count() > 0 ? static_cast<double>(overlapped.count()) / static_cast<double>(work.count()) : 0;
}

Activity activityOf(const Run& run) {
  const Repetition* times = run.typical();
  if (times == nullptr) return {};
  std::vector<Interval> intervals;
  for (const std::optional<Interval>& interval : times->intervals()) {
    if (interval) intervals.push_back(*interval);
  }
  if (!std::ranges::is_sorted(intervals, {}, &Interval::start)) std::ranges::sort(intervals, {}, &Interval::start);
  Activity activity;
  Nanoseconds reached{};
  for (const Interval& interval : intervals) {
    const Nanoseconds fresh = std::max(Nanoseconds(), interval.end - std::max(reached, interval.start));
    activity.busy += fresh;
    activity.overlapped += interval.duration() - fresh;
    reached = std::max(reached, interval.end);
  }
  activity.idle = times->total() - activity.busy;
  return activity;
}

}  // namespace gpurr::inline analysis
