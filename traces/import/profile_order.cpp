#include "traces/import/profile_order.h"

#include "support/diagnostics.h"
#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline traces {
namespace {

using Work = ProfileEvents::Work;

struct Call {
  // At one instant, a wait comes before the work that it guards, and a record after the work that it marks.
  enum class Kind : uint8_t { hostWait, streamWait, unnamedStreamWait, work, record };

  Nanoseconds time{};
  Kind kind{};
  size_t index = 0;  // among the work or the streams' waits
  auto operator<=>(const Call&) const = default;
};

class Orderer {
 public:
  Orderer(ProfileEvents events, Imported& imported)
      : events_(std::move(events)), trace_(imported.trace), notes_(imported.notes) {}

  void run() {
    std::ranges::stable_sort(events_.work, {}, [](const Work& work) { return work.time.start; });
    addStreams();
    listWork();
    listWaits();
    std::ranges::sort(calls_);
    trace_.operations.reserve(calls_.size());
    for (const Call& call : calls_) add(call);
    trace_.runs.push_back({{.origin = RunOrigin::profiler}, {std::move(times_)}});
    if (inferredWaits_ == 0) return;
    notes_.push_back(diagnostics::waitsInferred(inferredWaits_));
  }

 private:
  // Of a stream: where its latest work so far ended, and whether the host has seen that.
  struct Tail {
    Nanoseconds end = Nanoseconds::max();
    bool isSeenByHost = true;
  };

  StreamId streamFor(int64_t id) {
    const auto [entry, isNew] = streamIds_.try_emplace(id, static_cast<StreamId>(streamIds_.size()));
    if (!isNew) return entry->second;
    if (streamIds_.size() > kMostImportedStreams) throw badInput("it has more than {} streams", kMostImportedStreams);
    trace_.streams.push_back({Stream::Kind::nonBlocking});
    tails_.emplace_back();
    return entry->second;
  }

  void addStreams() {
    for (const Work& work : events_.work) {
      const StreamId stream = streamFor(work.stream);
      trace_.streams[number(stream)].priority = work.priority;
    }
  }

  std::optional<Nanoseconds> timeOfCall(int64_t correlation) const {
    const auto found = events_.callTimes.find(correlation);
    return found == events_.callTimes.end() ? std::nullopt : std::optional(found->second);
  }

  // A stream runs its work in the order of issue, whatever the times of calls on several threads say.
  void listWork() {
    std::vector<Nanoseconds> nextIssue(tails_.size(), Nanoseconds::max());
    for (size_t index = events_.work.size(); index-- > 0;) {
      const Work& work = events_.work[index];
      Nanoseconds& issue = nextIssue[number(streamFor(work.stream))];
      issue = std::min(issue, timeOfCall(work.correlation).value_or(work.time.start));
      calls_.push_back({issue, Call::Kind::work, index});
      issueOf_.emplace_back(work.stream, work.correlation, issue);
    }
    std::ranges::sort(calls_);
    for (const Call& call : calls_) workInOrder_.push_back(call.index);
    firstIssue_ = calls_.front().time;
    std::ranges::sort(issueOf_);
  }

  // Correlation ids count calls, so they place a record or a wait among a stream's work even without the calls' times.
  void listWait(size_t index) {
    const ProfileEvents::StreamWait& wait = events_.streamWaits[index];
    const auto firstAfter = [&](int64_t stream, int64_t correlation) {
      return std::ranges::upper_bound(issueOf_, std::tuple(stream, correlation, Nanoseconds::max()));
    };
    const int64_t record =
        wait.recordCorrelation != ProfileEvents::kUnknown ? wait.recordCorrelation : wait.correlation;
    std::optional<Nanoseconds> recorded = timeOfCall(record);
    const auto marked = firstAfter(wait.awaitedStream, record);
    if (!recorded && marked != issueOf_.begin() && std::get<0>(marked[-1]) == wait.awaitedStream) {
      recorded = std::get<2>(marked[-1]);
    }
    if (!recorded) return;  // the event marks nothing that the profile holds
    calls_.push_back({*recorded, Call::Kind::record, index});

    std::optional<Nanoseconds> waited = timeOfCall(wait.correlation);
    const auto guarded = firstAfter(wait.stream, wait.correlation);
    if (!waited && guarded != issueOf_.end() && std::get<0>(*guarded) == wait.stream) waited = std::get<2>(*guarded);
    calls_.push_back({std::max(waited.value_or(wait.time), *recorded + Nanoseconds(1)), Call::Kind::streamWait, index});
  }

  void listWaits() {
    for (const Nanoseconds time : events_.hostWaitReturns) calls_.push_back({time, Call::Kind::hostWait});
    for (size_t index = 0; index < events_.streamWaits.size(); ++index) listWait(index);
    if (!events_.streamWaits.empty()) return;
    for (const Nanoseconds time : events_.streamWaitCalls) calls_.push_back({time, Call::Kind::unnamedStreamWait});
  }

  void add(const Call& call) {
    now_ = call.time;
    const auto event = static_cast<EventId>(call.index);
    switch (call.kind) {
      case Call::Kind::work: return addWork(events_.work[call.index]);
      case Call::Kind::hostWait: return inferHostWait();
      case Call::Kind::unnamedStreamWait: return inferStreamWait();
      case Call::Kind::record:
        return issue(RecordEvent{event}, streamFor(events_.streamWaits[call.index].awaitedStream));
      case Call::Kind::streamWait: return issue(WaitForEvent{event}, streamFor(events_.streamWaits[call.index].stream));
    }
  }

  void issue(Operation::Action action, StreamId stream) {
    if (trace_.operations.size() == 2 * kMostImportedOperations) {
      throw badInput("it amounts to more than {} operations", 2 * kMostImportedOperations);
    }
    trace_.operations.push_back({std::move(action), stream, 0, std::max(Nanoseconds(0), now_ - firstIssue_)});
  }

  void addWork(const Work& work) {
    const Nanoseconds origin = events_.work.front().time.start;
    const StreamId stream = streamFor(work.stream);
    times_.set(OperationId{trace_.operations.size()}, {work.time.start - origin, work.time.end - origin});
    issue(work.action, stream);
    trace_.operations.back().isGraphNode = work.isGraphNode;
    tails_[number(stream)] = {work.time.end, false};
    ++workIssued_;
  }

  // The call names no stream, so the host is taken to have waited for each that was idle when it returned.
  void inferHostWait() {
    for (uint32_t stream = 0; stream < tails_.size(); ++stream) {
      Tail& tail = tails_[stream];
      if (tail.isSeenByHost || tail.end > now_) continue;
      issue(HostWait{HostWait::For::stream}, StreamId{stream});
      tail.isSeenByHost = true;
    }
  }

  // The next work is taken to wait for each other stream whose work so far had ended when it started.
  void inferStreamWait() {
    if (workIssued_ == workInOrder_.size() || std::exchange(lastGuarded_, workIssued_) == workIssued_) return;
    const Work& next = events_.work[workInOrder_[workIssued_]];
    const StreamId waiting = streamFor(next.stream);
    for (uint32_t stream = 0; stream < tails_.size(); ++stream) {
      if (StreamId{stream} == waiting || tails_[stream].isSeenByHost || tails_[stream].end > next.time.start) continue;
      issue(RecordEvent{EventId{stream}}, StreamId{stream});
      issue(WaitForEvent{EventId{stream}}, waiting);
      ++inferredWaits_;
    }
  }

  ProfileEvents events_;
  Trace& trace_;
  Notes& notes_;
  std::map<int64_t, StreamId> streamIds_;
  std::vector<Tail> tails_;
  std::vector<Call> calls_;
  std::vector<size_t> workInOrder_;
  std::vector<std::tuple<int64_t, int64_t, Nanoseconds>> issueOf_;  // by stream and correlation id
  Repetition times_;
  Nanoseconds firstIssue_{};
  Nanoseconds now_{};
  size_t workIssued_ = 0;
  size_t lastGuarded_ = 0;
  uint64_t inferredWaits_ = 0;
};

}  // namespace

void addInIssueOrder(ProfileEvents events, Imported& imported) { Orderer(std::move(events), imported).run(); }

}  // namespace gpurr::inline traces
