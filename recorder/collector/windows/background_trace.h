// Builds a trace from a spool, on a thread of its own.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>

#include "recorder/collector/windows/open_trace.h"

namespace gpurr::inline recorder {

// Holds nothing if the trace was dropped or could not be written. The last copy waits for it when it is destroyed.
using FutureTrace = std::shared_future<std::optional<WrittenTrace>>;

class BackgroundTrace : Immovable {
 public:
  // `process` is as it was before the first message. The trace ends before a copy whose transfer is among `neverTaken`.
  BackgroundTrace(const WindowSetting& setting, ProcessState process, std::set<message::Serial> neverTaken = {});
  ~BackgroundTrace() { end({"the recording has ended"}); }

  void add(SpoolBlock block);
  // Of the blocks that it has yet to get to.
  uint64_t backlogBytes() const;
  // Only the first time counts.
  FutureTrace end(OpenTrace::Cut cut);

 private:
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<SpoolBlock> blocks;
    uint64_t bytes = 0;
    std::optional<OpenTrace::Cut> cut;

    std::optional<SpoolBlock> take();
  };
  class Builder;

  std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  FutureTrace written_;
};

}  // namespace gpurr::inline recorder
