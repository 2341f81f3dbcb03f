// Turns CUDA's rules for streams, events and host waits into plain dependencies between pieces of work.
#pragma once

#include <map>
#include <vector>

#include "traces/workload.h"

namespace gpurr {

class Ordering {
 public:
  explicit Ordering(const std::vector<Stream>& streams);

  // Takes every operation in turn. For work, returns the work in other streams that it must wait for, leaving out
  // what earlier work in its own stream has already waited for.
  std::vector<OperationId> advance(OperationId id, const Operation& operation);

  // The last work in each stream that the host is known to have seen complete.
  std::vector<OperationId> seenByHost() const;

 private:
  // For each stream, the last work that must have completed.
  using Frontier = std::map<StreamId, OperationId>;

  struct StreamState {
    Stream::Kind kind{};
    Frontier tail;     // what the next thing in the stream comes after
    Frontier implied;  // what its work so far came after
  };

  static void merge(Frontier& into, const Frontier& from);
  Frontier& tailWithImplicitWaits(StreamId stream);
  std::vector<OperationId> addWork(OperationId id, StreamId stream);
  void addHostWait(const HostWait& wait, StreamId stream);

  std::vector<StreamState> streams_;
  std::map<EventId, Frontier> events_;
  // What any host thread has seen complete. Threads may have told each other, so all later work comes after it.
  Frontier host_;
};

}  // namespace gpurr
