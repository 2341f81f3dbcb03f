// The stretch of the program that is being recorded, in one context.
#pragma once

#include <mutex>

#include "recorder/preload/memory_registry.h"
#include "recorder/preload/stamper.h"

namespace gpurr {

class Window : Immovable {
 public:
  // Waits for the GPU, then saves every allocation. The context must be current when the window is destroyed.
  Window(const Driver& driver, Outbox& outbox, const MemoryRegistry& memory, CUcontext context);

  // Waits for the GPU, then hashes every allocation.
  void close();
  // Lets go of the driver's callback without waiting for anything.
  void abandon();

  CUcontext context() const { return context_; }

  // Fresh memory holds whatever was there before, so it is cleared: bytes that the program never writes are then
  // the same in a replay. Memory that already means something is saved instead.
  enum class Contents : uint8_t { fresh, meaningful };
  void addAllocation(const LiveAllocation& allocation, Contents contents);
  void removeAllocation(const LiveAllocation& allocation);

 private:
  void announce();
  void announce(const LiveAllocation& allocation, bool atWindowStart, Serial contents);
  void check(const LiveAllocation& allocation);
  Serial sendContents(const LiveAllocation& allocation, message::Piece::Use use);
  std::vector<LiveAllocation> allocations() const;
  bool withData() const { return outbox_.settings().withData; }

  const Driver& driver_;
  Outbox& outbox_;
  const MemoryRegistry& memory_;
  CUcontext context_;
  Owned<CUstream> stream_;
  std::mutex bounceMutex_;
  Owned<MutableBytes> bounce_;
  std::optional<Stamper> stamper_;
};

}  // namespace gpurr
