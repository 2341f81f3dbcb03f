#include "traces/import/profile/schedule.h"

#include <algorithm>
#include <unordered_set>

namespace gpurr::inline traces {
namespace {

using Work = ProcessEvents::Work;
using Wait = ProcessEvents::Wait;
using Kind = IssuedCall::Kind;

// A call that takes longer than this first does something else, such as loading a module.
constexpr Nanoseconds kSubmission(5000);

bool isDetailed(const Wait& wait) { return wait.event || wait.stream != kUnknownId; }

void dropRepeatedWaits(std::vector<Wait>& waits) {
  std::unordered_set<int64_t> detailed;
  for (const Wait& wait : waits) {
    if (isDetailed(wait) && wait.correlation != kUnknownId) detailed.insert(wait.correlation);
  }
  std::erase_if(waits, [&](const Wait& wait) { return !isDetailed(wait) && detailed.contains(wait.correlation); });
}

class Scheduler {
 public:
  explicit Scheduler(ProcessEvents& events) : events_(events) {}

  std::vector<IssuedCall> run() && {
    listWork();
    listStreamWaits();
    listHostWaits();
    std::ranges::sort(calls_);
    return std::move(calls_);
  }

 private:
  struct Issue {
    int64_t stream = 0;
    int64_t correlation = 0;
    Nanoseconds time{};
    auto operator<=>(const Issue&) const = default;
  };

  Nanoseconds issueOf(const Work& work) const {
    const ProcessEvents::Call* call = events_.callOf(work.correlation);
    if (call == nullptr) return work.time.start;
    return std::max(call->time.start, std::min(call->time.end, work.time.start) - kSubmission);
  }

  // A stream runs its work in the order of issue, whatever the times of calls on several threads say. A graph's nodes
  // are all issued with its first.
  void listWork() {
    std::unordered_map<int64_t, Nanoseconds> issueOfGraph;
    for (const Work& work : events_.work) {
      if (work.isGraphNode && work.correlation != kUnknownId) issueOfGraph.try_emplace(work.correlation, issueOf(work));
    }
    std::map<int64_t, Nanoseconds> nextInStream;
    for (size_t index = events_.work.size(); index-- > 0;) {
      const Work& work = events_.work[index];
      const auto graph = issueOfGraph.find(work.correlation);
      Nanoseconds& issue = nextInStream.try_emplace(work.stream, Nanoseconds::max()).first->second;
      issue = std::min(issue, graph != issueOfGraph.end() ? graph->second : issueOf(work));
      calls_.push_back({issue, Kind::work, index});
      issues_.push_back({work.stream, work.correlation, issue});
    }
    std::ranges::sort(issues_);
  }

  // Correlation ids count calls, so they place a record or a wait among a stream's work even without the calls' times.
  auto firstAfter(int64_t stream, int64_t correlation) const {
    return std::ranges::upper_bound(issues_, Issue{stream, correlation, Nanoseconds::max()});
  }

  std::optional<Nanoseconds> timeOfRecord(const Wait& wait) const {
    const ProcessEvents::EventRecord& record = wait.event.value();
    const int64_t correlation = record.correlation != kUnknownId ? record.correlation : wait.correlation;
    const auto after = firstAfter(record.stream, correlation);
    if (after == issues_.begin() || after[-1].stream != record.stream) return std::nullopt;
    const ProcessEvents::Call* call = events_.callOf(correlation);
    return call != nullptr ? call->time.start : after[-1].time;
  }

  Nanoseconds timeOfStreamWait(const Wait& wait) const {
    if (const ProcessEvents::Call* call = events_.callOf(wait.correlation)) return call->time.start;
    const auto guarded = firstAfter(wait.stream, wait.correlation);
    return guarded != issues_.end() && guarded->stream == wait.stream ? guarded->time : wait.time;
  }

  void listWait(const Wait& wait, IssuedCall waiting, Kind recording) {
    if (wait.event) {
      const std::optional<Nanoseconds> recorded = timeOfRecord(wait);
      if (!recorded) return;
      calls_.push_back({*recorded, recording, waiting.index});
      waiting.time = std::max(waiting.time, *recorded + Nanoseconds(1));
    }
    calls_.push_back(waiting);
  }

  // In a profile that names events, a wait without one is for an event from before the profile began.
  void listStreamWaits() {
    std::vector<Wait>& waits = events_.streamWaits;
    dropRepeatedWaits(waits);
    if (std::ranges::any_of(waits, [](const Wait& wait) { return wait.event.has_value(); })) {
      std::erase_if(waits, [](const Wait& wait) { return !wait.event; });
    }
    for (size_t index = 0; index < waits.size(); ++index) {
      listWait(waits[index], {timeOfStreamWait(waits[index]), Kind::streamWait, index}, Kind::recordForStream);
    }
  }

  // A blocking copy waits for its own stream.
  void listHostWaits() {
    std::vector<Wait>& waits = events_.hostWaits;
    dropRepeatedWaits(waits);
    std::unordered_map<int64_t, int64_t> streamOfCopy;
    for (const Work& work : events_.work) {
      if (std::holds_alternative<Copy>(work.action)) streamOfCopy[work.correlation] = work.stream;
    }
    streamOfCopy.erase(kUnknownId);
    for (size_t index = 0; index < waits.size(); ++index) {
      Wait& wait = waits[index];
      if (const auto copy = streamOfCopy.find(wait.correlation); copy != streamOfCopy.end()) wait.stream = copy->second;
      listWait(wait, {wait.time, Kind::hostWait, index}, Kind::recordForHost);
    }
  }

  ProcessEvents& events_;
  std::vector<IssuedCall> calls_;
  std::vector<Issue> issues_;
};

}  // namespace

std::vector<IssuedCall> callsInIssueOrder(ProcessEvents& events) { return Scheduler(events).run(); }

}  // namespace gpurr::inline traces
