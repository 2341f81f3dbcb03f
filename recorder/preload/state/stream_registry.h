// The program's streams, described to the collector on first use.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "recorder/preload/state/outbox.h"
#include "recorder/preload/state/thread_cache.h"

namespace gpurr {

class StreamRegistry {
 public:
  StreamRegistry(const Driver& driver, const Outbox& outbox) : driver_(driver), outbox_(outbox) {}

  Serial serialOf(CUstream stream);
  const Generation& generation() const { return generation_; }
  // Lane 0 is the stream itself. The others exist only in the trace, for the parallel branches of its graphs.
  Serial laneOf(Serial stream, uint32_t lane);
  void remove(CUstream stream);
  // After a context died with its streams. Those of other contexts merely get new serials.
  void clear();

  // Work given to a capturing stream goes into a graph and is not executed.
  void beginCapture(CUstream stream);
  void endCapture(CUstream stream);
  bool anyIsCapturing() const { return captures_ > 0; }
  bool isCapturing(CUstream stream) const;

 private:
  // One handle stands for every thread's own default stream.
  using Key = std::pair<CUstream, uint32_t>;
  static Key keyOf(CUstream stream) { return {stream, stream == CU_STREAM_PER_THREAD ? threadNumber() : 0}; }

  const Driver& driver_;
  const Outbox& outbox_;
  std::mutex mutex_;
  std::map<Key, Serial> serials_;
  std::map<std::pair<Serial, uint32_t>, Serial> lanes_;
  Generation generation_;
  std::set<Key> capturing_;
  std::atomic<size_t> captures_ = 0;
};

}  // namespace gpurr
