#include "traces/import/profile/order.h"

#include <set>

#include "support/diagnostics.h"
#include "support/error.h"
#include "traces/import/profile/ranges.h"
#include "traces/import/profile/schedule.h"

namespace gpurr::inline traces {
namespace {

using Work = ProcessEvents::Work;
using Wait = ProcessEvents::Wait;
using Kind = IssuedCall::Kind;

class Orderer {
 public:
  Orderer(ProcessEvents& events, const ProfileEvents& profile, Imported& imported)
      : events_(events), profile_(profile), trace_(imported.trace), notes_(imported.notes) {}

  void run() {
    addStreams();
    const std::vector<IssuedCall> calls = callsInIssueOrder(events_);
    firstIssue_ = std::ranges::find(calls, Kind::work, &IssuedCall::kind)->time;
    trace_.operations.reserve(calls.size());
    for (const IssuedCall& call : calls) add(call);
    trace_.runs.push_back({{.origin = RunOrigin::profiler}, {std::move(times_)}});
    addRanges(std::move(events_.annotations), threads_, firstIssue_, trace_);
    if (inferredWaits_ > 0) notes_.push_back(diagnostics::waitsInferred(inferredWaits_, profile_.adviceForWaits));
  }

 private:
  // What has been issued to a stream so far.
  struct Tail {
    const Work* work = nullptr;
    Nanoseconds end = Nanoseconds::min();
    uint32_t thread = 0;
    // The other streams as they were when this one was told to wait for an event that the profile does not name.
    std::vector<std::pair<StreamId, Nanoseconds>> mayWaitFor;
  };

  // Streams with work come first. One without may still pass a wait on, from one event to the next.
  void addStreams() {
    for (const Work& work : events_.work) {
      const ProcessEvents::StreamFacts& facts = events_.streams[work.stream];
      const StreamId stream = streamFor(work.stream);
      trace_.streams[number(stream)] = {.kind = facts.kind, .priority = facts.priority, .smCount = facts.smCount};
    }
    // Each context has a null stream of its own, and a trace knows only one context.
    if (std::ranges::count(trace_.streams, Stream::Kind::legacy, &Stream::kind) != 1) {
      for (Stream& stream : trace_.streams) stream.kind = Stream::Kind::nonBlocking;
    }
  }

  StreamId streamFor(int64_t id) {
    const auto [entry, isNew] = streamIds_.try_emplace(id, static_cast<StreamId>(streamIds_.size()));
    if (!isNew) return entry->second;
    if (streamIds_.size() > kMostImportedStreams) throw badInput("it has more than {} streams", kMostImportedStreams);
    trace_.streams.push_back({Stream::Kind::nonBlocking});
    tails_.emplace_back();
    return entry->second;
  }

  void add(const IssuedCall& call) {
    now_ = call.time;
    const auto ofStream = static_cast<EventId>(kMostImportedStreams + 2 * call.index);
    const auto ofHost = static_cast<EventId>(number(ofStream) + 1);
    switch (call.kind) {
      case Kind::work: return addWork(events_.work[call.index]);
      case Kind::hostWait: return addHostWait(events_.hostWaits[call.index], ofHost);
      case Kind::streamWait: return addStreamWait(events_.streamWaits[call.index], ofStream);
      case Kind::recordForStream: return addRecord(events_.streamWaits[call.index], ofStream);
      case Kind::recordForHost: return addRecord(events_.hostWaits[call.index], ofHost);
    }
  }

  void issue(Operation::Action action, StreamId stream, bool isGraphNode = false) {
    if (trace_.operations.size() == 2 * kMostImportedOperations) {
      throw badInput("it amounts to more than {} operations", 2 * kMostImportedOperations);
    }
    trace_.operations.push_back({.action = std::move(action),
                                 .stream = stream,
                                 .thread = thread_,
                                 .issued = std::clamp(now_ - firstIssue_, Nanoseconds(0), kMaxTime / 2),
                                 .isGraphNode = isGraphNode});
    if (!isGraphNode) openGraph_ = nullptr;
  }

  void addWork(const Work& work) {
    const StreamId stream = streamFor(work.stream);
    Tail& tail = tails_[number(stream)];
    if (const ProcessEvents::Call* call = events_.callOf(work.correlation)) {
      tail.thread = threads_.try_emplace(call->thread, static_cast<uint32_t>(threads_.size())).first->second;
    }
    thread_ = tail.thread;
    const bool continuesGraph = work.isGraphNode && openGraph_ != nullptr &&
                                openGraph_->correlation == work.correlation && openGraph_->graph == work.graph;
    inferWaitsOf(work, stream, continuesGraph);
    if (work.isGraphNode && !continuesGraph) {
      issue(GraphLaunch{static_cast<uint32_t>(work.graph)}, stream);
      openGraph_ = &work;
    }
    const Nanoseconds origin = events_.work.front().time.start;
    times_.set(OperationId{trace_.operations.size()}, {work.time.start - origin, work.time.end - origin});
    issue(work.action, stream, work.isGraphNode);
    tail.work = &work;
    tail.end = std::max(tail.end, work.time.end);
    unseenByHost_.insert(stream);
  }

  void addRecord(const Wait& wait, EventId event) {
    const StreamId stream = streamFor(wait.event.value().stream);
    endOfEvent_[event] = tails_[number(stream)].end;
    issue(RecordEvent{event}, stream);
  }

  // A wait counts only if its work had ended by its return: a query is listed as a wait too, and another thread may
  // have added work meanwhile. One that names nothing is taken to be for every stream that was idle by then.
  void addHostWait(const Wait& wait, EventId event) {
    if (wait.event) {
      if (endOfEvent_[event] <= now_) issue(HostWait{HostWait::For::event, event}, StreamId{});
      return;
    }
    const auto named = streamIds_.find(wait.stream);
    if (wait.stream != kUnknownId && named == streamIds_.end()) return;
    std::erase_if(unseenByHost_, [&](StreamId stream) {
      if ((wait.stream != kUnknownId && stream != named->second) || tails_[number(stream)].end > now_) return false;
      issue(HostWait{HostWait::For::stream}, stream);
      return true;
    });
  }

  void addStreamWait(const Wait& wait, EventId event) {
    if (wait.event) return issue(WaitForEvent{event}, streamFor(wait.stream));
    if (wait.stream == kUnknownId) {
      isNextWorkWaiting_ = true;
    } else if (const auto waiting = streamIds_.find(wait.stream); waiting != streamIds_.end()) {
      std::vector<std::pair<StreamId, Nanoseconds>>& candidates = tails_[number(waiting->second)].mayWaitFor;
      candidates.clear();
      for (const StreamId other : unseenByHost_) {
        if (other == waiting->second) continue;
        issue(RecordEvent{eventBetween(other, waiting->second)}, other);
        candidates.emplace_back(other, tails_[number(other)].end);
      }
    }
  }

  // These lie above the events of named waits, which lie above one event for each stream.
  static EventId eventBetween(StreamId recording, StreamId waiting) {
    return static_cast<EventId>(0xF000'0000U + number(recording) * kMostImportedStreams + number(waiting));
  }

  void waitForTailOf(StreamId other, StreamId waiting, bool isGraphNode) {
    issue(RecordEvent{EventId{number(other)}}, other, isGraphNode);
    issue(WaitForEvent{EventId{number(other)}}, waiting, isGraphNode);
  }

  // Work is taken to have waited for those other streams whose work had ended when it started.
  void inferWaitsOf(const Work& work, StreamId stream, bool continuesGraph) {
    for (const auto& [other, end] : std::exchange(tails_[number(stream)].mayWaitFor, {})) {
      if (end > work.time.start) continue;
      issue(WaitForEvent{eventBetween(other, stream)}, stream, continuesGraph);
      ++inferredWaits_;
    }
    const bool waitsForAll = std::exchange(isNextWorkWaiting_, false);
    std::optional<StreamId> lastToEnd;
    for (const StreamId other : unseenByHost_) {
      const Tail& tail = tails_[number(other)];
      if (other == stream || tail.end > work.time.start) continue;
      if (waitsForAll) {
        waitForTailOf(other, stream, continuesGraph);
        ++inferredWaits_;
      } else if (mayHideWait(*tail.work, work, continuesGraph) &&
                 tail.end > tails_[number(lastToEnd.value_or(stream))].end) {
        lastToEnd = other;
      }
    }
    if (!lastToEnd) return;
    waitForTailOf(*lastToEnd, stream, continuesGraph);
    if (profile_.hidesStreamWaits) ++inferredWaits_;
  }

  // No profile has the edges of a graph, nor those into it and out of it.
  bool mayHideWait(const Work& earlier, const Work& later, bool continuesGraph) const {
    if (continuesGraph) return earlier.isGraphNode && earlier.correlation == later.correlation;
    return (earlier.isGraphNode || later.isGraphNode || profile_.hidesStreamWaits) &&
           (earlier.time.end > now_ || events_.callOf(later.correlation) == nullptr);
  }

  ProcessEvents& events_;
  const ProfileEvents& profile_;
  Trace& trace_;
  Notes& notes_;
  std::map<int64_t, StreamId> streamIds_;
  std::map<int64_t, uint32_t> threads_;
  std::vector<Tail> tails_;
  std::set<StreamId> unseenByHost_;
  std::unordered_map<EventId, Nanoseconds> endOfEvent_;
  Repetition times_;
  Nanoseconds firstIssue_{};
  Nanoseconds now_{};
  uint32_t thread_ = 0;
  const Work* openGraph_ = nullptr;  // the first node of the graph whose nodes are being issued
  bool isNextWorkWaiting_ = false;
  uint64_t inferredWaits_ = 0;
};

}  // namespace

void addInIssueOrder(ProcessEvents& events, const ProfileEvents& profile, Imported& imported) {
  Orderer(events, profile, imported).run();
}

}  // namespace gpurr::inline traces
