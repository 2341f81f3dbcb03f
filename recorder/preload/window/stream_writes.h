// The last value that a stream wrote to each address, so that a stream's wait for a value can be tied to its writer.
#pragma once

#include <map>
#include <mutex>

#include "recorder/preload/state/outbox.h"

namespace gpurr::inline recorder {

class StreamWrites {
 public:
  // Returns false if a wait that was tied to the last write may have been waiting for this one.
  bool add(DeviceAddress address, uint64_t value, Serial stream) {
    const std::scoped_lock lock(mutex_);
    const Write last = std::exchange(writes_[address], {value});
    return last.value != value || last.hostWaitsWhenAwaited != hostWaitsSoFar() || last.awaitedBy == stream;
  }

  // Returns whether the last write ends a wait of `stream`.
  bool tieWait(DeviceAddress address, Serial stream, const std::function<bool(uint64_t)>& isAwaited) {
    const std::scoped_lock lock(mutex_);
    const auto found = writes_.find(address);
    if (found == writes_.end() || !isAwaited(found->second.value)) return false;
    found->second.awaitedBy = stream;
    found->second.hostWaitsWhenAwaited = hostWaitsSoFar();
    return true;
  }

 private:
  struct Write {
    uint64_t value = 0;
    Serial awaitedBy{};
    std::optional<uint64_t> hostWaitsWhenAwaited;
  };

  std::mutex mutex_;
  std::map<DeviceAddress, Write> writes_;
};

}  // namespace gpurr::inline recorder
