// The program's streams, described to the collector on first use.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "recorder/preload/state/green_registry.h"
#include "recorder/preload/state/outbox.h"
#include "recorder/preload/state/thread_cache.h"

namespace gpurr::inline recorder {

class StreamRegistry {
 public:
  StreamRegistry(const Driver& driver, const Outbox& outbox, const GreenRegistry& greens)
      : driver_(driver), outbox_(outbox), greens_(greens) {}

  // Its own context, which may be a green one; null if it has none.
  CUcontext contextOf(CUstream stream) const;
  Serial serialOf(CUstream stream);
  // Those that have been described. A primary context's include those of its green contexts.
  std::vector<Serial> serialsIn(CUcontext context);
  // A stream that exists only in the trace, for the events that follow all the work of a context.
  Serial joinerOf(CUcontext context) { return laneOf(Serial{number(addressOf(context))}, 1); }
  const Generation& generation() const { return generation_; }
  // Lane 0 is the stream itself. The others exist only in the trace, for the parallel branches of its graphs.
  Serial laneOf(Serial stream, uint32_t lane);
  void remove(CUstream stream);
  void removeAllOf(CUcontext context);
  // After a context died with its streams. Those of other contexts merely get new serials.
  void clear();

  // Work given to a capturing stream goes into a graph and is not executed.
  void beginCapture(CUstream stream);
  void endCapture(CUstream stream);
  bool anyIsCapturing() const { return captures_ > 0; }
  bool isCapturing(CUstream stream) const;

 private:
  // One handle stands for the default streams of every thread, and of every green context.
  using Key = std::tuple<CUstream, uint32_t, CUcontext>;
  Key keyOf(CUstream stream) const;

  struct Described {
    Serial serial{};
    CUcontext context = nullptr;
  };

  const Driver& driver_;
  const Outbox& outbox_;
  const GreenRegistry& greens_;
  std::mutex mutex_;
  std::map<Key, Described> serials_;
  std::map<std::pair<Serial, uint32_t>, Serial> lanes_;
  Generation generation_;
  std::set<Key> capturing_;
  std::atomic<size_t> captures_ = 0;
};

}  // namespace gpurr::inline recorder
