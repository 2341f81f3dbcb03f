#include "traces/ordering.h"

#include <algorithm>

namespace gpurr {

Ordering::Ordering(const std::vector<Stream>& streams) {
  for (const Stream& stream : streams) streams_.push_back({stream.kind});
}

std::vector<OperationId> Ordering::advance(OperationId id, const Operation& operation) {
  if (operation.isWork()) return addWork(id, operation.stream);
  if (const auto* record = operation.as<RecordEvent>()) {
    events_[record->event] = tailWithImplicitWaits(operation.stream);
  } else if (const auto* wait = operation.as<WaitForEvent>()) {
    merge(tailWithImplicitWaits(operation.stream), events_[wait->event]);
  } else if (const auto* hostWait = operation.as<HostWait>()) {
    addHostWait(*hostWait, operation.stream);
  } else if (operation.as<Free>() != nullptr || operation.as<Check>() != nullptr) {
    addHostWait({HostWait::For::device}, {});
  }
  return {};
}

std::vector<OperationId> Ordering::seenByHost() const {
  std::vector<OperationId> seen;
  seen.reserve(host_.size());
  for (const auto& [stream, operation] : host_) seen.push_back(operation);
  return seen;
}

void Ordering::merge(Frontier& into, const Frontier& from) {
  for (const auto& [stream, operation] : from) {
    OperationId& latest = into.try_emplace(stream, operation).first->second;
    latest = std::max(latest, operation);
  }
}

Ordering::Frontier& Ordering::tailWithImplicitWaits(StreamId stream) {
  using Kind = Stream::Kind;
  StreamState& state = streams_[number(stream)];
  merge(state.tail, host_);
  if (state.kind == Kind::nonBlocking) return state.tail;
  const Kind awaited = state.kind == Kind::legacy ? Kind::blocking : Kind::legacy;
  for (const StreamState& other : streams_) {
    if (other.kind == awaited) merge(state.tail, other.tail);
  }
  return state.tail;
}

std::vector<OperationId> Ordering::addWork(OperationId id, StreamId stream) {
  StreamState& state = streams_[number(stream)];
  std::vector<OperationId> after;
  for (const auto& [other, operation] : tailWithImplicitWaits(stream)) {
    const auto implied = state.implied.find(other);
    if (other != stream && (implied == state.implied.end() || implied->second < operation)) {
      after.push_back(operation);
      state.implied[other] = operation;
    }
  }
  state.tail = {{stream, id}};
  return after;
}

void Ordering::addHostWait(const HostWait& wait, StreamId stream) {
  switch (wait.target) {
    case HostWait::For::stream: merge(host_, tailWithImplicitWaits(stream)); break;
    case HostWait::For::event: merge(host_, events_[wait.event]); break;
    case HostWait::For::device:
      for (const StreamState& state : streams_) merge(host_, state.tail);
      break;
  }
}

}  // namespace gpurr
