// When a recorded program would have made each call if it had not been recorded.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline replayer {

class HostClock {
 public:
  explicit HostClock(const Trace& trace);

  // Takes every operation in turn.
  void advance(OperationId id, const Operation& operation);
  // Call this after advance() for a host's wait, with the work that the host has now seen end. A wait that the recorder
  // drew out is taken to return at once; the end of that work then decides in a replay when it does.
  void noteWait(std::span<const OperationId> seen);

  // Of the latest call.
  Nanoseconds now() const { return issued_ - lost_; }

 private:
  // The recorder follows a copy to or from the host with a callback, which holds its stream until it has the bytes.
  struct Callback {
    OperationId copy{};
    Nanoseconds overBy{};  // as a time of issue
  };

  const Trace& trace_;
  const Repetition* recorded_ = nullptr;  // null unless the recorder timed the calls
  std::optional<Nanoseconds> runStart_;   // as a time of issue
  std::map<OperationId, Nanoseconds> coldDelays_;
  std::map<StreamId, Callback> unseenCallbacks_;
  Nanoseconds issued_{};
  Nanoseconds lost_{};
  Nanoseconds before_{};  // now() at the call before
};

}  // namespace gpurr::inline replayer
