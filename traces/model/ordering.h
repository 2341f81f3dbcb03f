// Turns CUDA's rules for streams, events and host waits into plain dependencies between pieces of work.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "traces/model/workload.h"

namespace gpurr::inline traces {

class Ordering {
 public:
  explicit Ordering(const std::vector<Stream>& streams);

  // Takes every operation in turn. For work, returns the work in other streams that it must wait for, leaving out
  // what earlier work in its own stream has already waited for. Throws if thousands of streams all wait for each other.
  std::vector<OperationId> advance(OperationId id, const Operation& operation);

  // The latest work that the host is known to have seen complete. Work that this implies is left out.
  std::vector<OperationId> seenByHost() const;

 private:
  // For each stream, the last work that must have completed.
  using Frontier = std::map<StreamId, OperationId>;
  // Counts changes, so that a stream need only look at the streams that changed since it last looked.
  using Tick = uint64_t;

  struct StreamState {
    Stream::Kind kind{};
    Frontier tail;     // what the next thing in the stream comes after
    Frontier implied;  // what its work so far came after
    OperationId lastWork{};
    Tick workedAt = 0;
    Tick changedAt = 0;
    std::optional<OperationId> seenByHost;
    Tick seenAt = 0;
  };

  void add(Frontier& into, StreamId stream, OperationId operation);
  void merge(Frontier& into, const Frontier& from);
  void timestamp(std::map<Tick, StreamId>& log, Tick& entry, StreamId stream);
  void mergeTailsSince(Tick tick, Stream::Kind kind, Frontier& into);
  Frontier& tailWithImplicitWaits(StreamId stream);
  std::vector<OperationId> addWork(OperationId id, StreamId stream);
  Frontier awaitedBy(const HostWait& wait, StreamId stream);
  void noteSeenByHost(const Frontier& complete);

  std::vector<StreamState> streams_;
  std::map<EventId, Frontier> events_;
  std::array<std::map<Tick, StreamId>, 3> byChange_;  // by kind of stream
  // Streams whose work a host thread has seen complete. Threads may have told each other, so all later work follows.
  std::map<Tick, StreamId> bySight_;
  Tick now_ = 0;
  Tick deviceWaitedAt_ = 0;
  uint64_t mergesLeft_;
};

}  // namespace gpurr::inline traces
