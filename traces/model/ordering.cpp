#include "traces/model/ordering.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace gpurr::inline traces {
namespace {

using Kind = Stream::Kind;

// Dependencies can grow with the square of the streams.
constexpr uint64_t kMergesAtFirst = 1 << 23;
constexpr uint64_t kMergesPerOperation = 256;

}  // namespace

Ordering::Ordering(const std::vector<Stream>& streams) : mergesLeft_(kMergesAtFirst) {
  for (const Stream& stream : streams) streams_.push_back({stream.kind});
}

std::vector<OperationId> Ordering::advance(OperationId id, const Operation& operation) {
  mergesLeft_ += kMergesPerOperation;
  const StreamId stream = operation.stream;
  std::vector<OperationId> after;
  operation.visit([&](const OneOf<Launch, Copy, Fill> auto&) { after = addWork(id, stream); },
                  [&](const RecordEvent& record) {
                    events_[record.event].clear();
                    merge(events_[record.event], tailWithImplicitWaits(stream));
                  },
                  [&](const WaitForEvent& wait) { merge(tailWithImplicitWaits(stream), events_[wait.event]); },
                  [&](const HostWait& wait) { noteSeenByHost(awaitedBy(wait, stream)); },
                  [&](const OneOf<Free, Check> auto&) { noteSeenByHost(awaitedBy({HostWait::For::device}, {})); },
                  [](const OneOf<Allocate, GraphLaunch> auto&) {});
  return after;
}

std::vector<OperationId> Ordering::seenByHost() const {
  std::vector<OperationId> seen;
  seen.reserve(bySight_.size());
  for (const auto& [tick, stream] : bySight_) seen.push_back(streams_[number(stream)].seenByHost.value());
  return seen;
}

void Ordering::add(Frontier& into, StreamId stream, OperationId operation) {
  if (mergesLeft_-- == 0) {
    throw badInput("the work of {} streams waits for each other in more ways than the limit of {} for each operation",
                   streams_.size(), kMergesPerOperation);
  }
  OperationId& latest = into.try_emplace(stream, operation).first->second;
  latest = std::max(latest, operation);
}

void Ordering::merge(Frontier& into, const Frontier& from) {
  for (const auto& [stream, operation] : from) add(into, stream, operation);
}

void Ordering::timestamp(std::map<Tick, StreamId>& log, Tick& entry, StreamId stream) {
  log.erase(std::exchange(entry, ++now_));
  log.emplace_hint(log.end(), entry, stream);
}

void Ordering::mergeTailsSince(Tick tick, Kind kind, Frontier& into) {
  const std::map<Tick, StreamId>& log = byChange_.at(number(kind));
  for (auto entry = log.upper_bound(tick); entry != log.end(); ++entry)
    merge(into, streams_[number(entry->second)].tail);
}

Ordering::Frontier& Ordering::tailWithImplicitWaits(StreamId stream) {
  StreamState& state = streams_[number(stream)];
  if (state.kind != Kind::nonBlocking)
    mergeTailsSince(state.changedAt, state.kind == Kind::legacy ? Kind::blocking : Kind::legacy, state.tail);
  timestamp(byChange_.at(number(state.kind)), state.changedAt, stream);
  return state.tail;
}

std::vector<OperationId> Ordering::addWork(OperationId id, StreamId stream) {
  StreamState& state = streams_[number(stream)];
  Frontier& tail = tailWithImplicitWaits(stream);
  for (auto entry = bySight_.upper_bound(state.workedAt); entry != bySight_.end(); ++entry)
    add(tail, entry->second, streams_[number(entry->second)].seenByHost.value());

  std::vector<OperationId> after;
  for (const auto& [other, operation] : tail) {
    const auto implied = state.implied.find(other);
    if (other != stream && (implied == state.implied.end() || implied->second < operation)) {
      after.push_back(operation);
      state.implied[other] = operation;
    }
  }
  tail = {{stream, id}};
  state.lastWork = id;
  state.workedAt = now_;
  return after;
}

Ordering::Frontier Ordering::awaitedBy(const HostWait& wait, StreamId stream) {
  Frontier awaited;
  switch (wait.target) {
    case HostWait::For::stream: merge(awaited, tailWithImplicitWaits(stream)); break;
    case HostWait::For::event: merge(awaited, events_[wait.event]); break;
    case HostWait::For::device:
      for (const Kind kind : {Kind::legacy, Kind::blocking, Kind::nonBlocking})
        mergeTailsSince(deviceWaitedAt_, kind, awaited);
      deviceWaitedAt_ = now_;
      break;
  }
  return awaited;
}

void Ordering::noteSeenByHost(const Frontier& complete) {
  for (const auto& [stream, operation] : complete) {
    StreamState& state = streams_[number(stream)];
    if (state.seenByHost >= operation) continue;
    state.seenByHost = operation;
    timestamp(bySight_, state.seenAt, stream);
    // That work followed everything that the host had seen by then, so the older entries are implied.
    if (operation == state.lastWork) bySight_.erase(bySight_.begin(), bySight_.upper_bound(state.workedAt));
  }
}

}  // namespace gpurr::inline traces
