// Takes triggers for the collector, and answers each sender once what it waits for has happened.
#pragma once

#include <list>

#include "recorder/collector/session.h"
#include "recorder/collector/trigger.h"

namespace gpurr::inline recorder {

// How many of the session's triggers one process has dealt with.
struct TriggerProgress {
  std::atomic<uint32_t> carriedOut = 0;  // its window is ready to open, or has closed
  std::atomic<uint32_t> written = 0;
};

class TriggerDesk : Immovable {
 public:
  explicit TriggerDesk(Session& session);

  // Not open unless the window takes triggers.
  const File& listener() const { return listener_; }
  void accept(bool usesCuda);
  bool hasWaiting();

  // Any thread may call it. The trace is the outcome of the triggers up to `count`.
  void noteWritten(uint32_t count, const WrittenTrace& trace);
  void answerWaiting(std::span<const TriggerProgress* const> processes);

 private:
  struct Waiting {
    IncomingTrigger trigger;
    uint32_t count = 0;
    std::vector<WrittenTrace> traces;
  };

  Session& session_;
  File listener_;
  std::mutex mutex_;
  std::list<Waiting> waiting_;
};

}  // namespace gpurr::inline recorder
