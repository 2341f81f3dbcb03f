// Lends GPU memory for exchanges to be copied to, and empties it on a thread of its own. So no stream waits for the
// host.
#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>

#include "recorder/preload/peers/kept_exchange.h"

namespace gpurr::inline recorder {

class ExchangeDrain : public std::enable_shared_from_this<ExchangeDrain>, Immovable {
 public:
  // The context must be current, here and in take() and add().
  static std::shared_ptr<ExchangeDrain> start(const Driver& driver, const Outbox& outbox, CUcontext context);
  ExchangeDrain(const Driver& driver, const Outbox& outbox, CUcontext context);

  using Place = Owned<DeviceAddress>;
  // Nothing if the bound has been reached, or the GPU is full. What is needed only for times is always lent.
  std::optional<Place> take(uint64_t bytes);

  struct Entry {
    Serial serial{};
    KeptExchange kept;
    uint64_t offset = 0;  // in the place
  };
  // They are read once `stream` has come this far.
  void add(Place place, uint64_t bytes, std::vector<Entry> entries, CUstream stream);

  // With the GPU idle. Throws if the stall runs out of time.
  void awaitEmpty();
  // What has not been sent is dropped. The memory goes back once nothing on the GPU can write to it.
  void stop();
  void awaitStopped();

 private:
  struct Chunk {
    Owned<DeviceAddress> memory;
    uint64_t size = 0;
    uint64_t used = 0;
    size_t places = 0;
  };
  struct Batch {
    Place place;
    uint64_t bytes = 0;
    std::vector<Entry> entries;
    Owned<CUevent> copied;
  };

  void run() noexcept;
  void send(const Batch& batch, CUstream stream, MutableBytes bounce);

  const Driver& driver_;
  const Outbox outbox_;
  CUcontext context_;
  std::mutex chunksMutex_;
  std::list<Chunk> chunks_;
  uint64_t chunkBytes_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> batches_;
  std::atomic<bool> isStopping_ = false;
  bool hasStopped_ = false;
};

}  // namespace gpurr::inline recorder
