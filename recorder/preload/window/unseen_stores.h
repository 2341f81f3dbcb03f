// Follows memory that the host or another process writes to with no call: pinned, managed and shared memory. Their
// stores go into the trace as uploads before a launch, and what launches stored as downloads, for a replay to check.
//
// Pinned memory and small managed memory are read whole, in stream order, around each launch that points into them.
// The rest can be very large, so it is compared with its last known state instead. Once that has taken too long, only
// the stretches that launches point at are compared.
#pragma once

#include <set>

#include "recorder/preload/state/process.h"

namespace gpurr::inline recorder {

class Window;

using PieceVisitor = std::function<void(uint64_t offset, ByteView piece)>;

class UnseenStores : Immovable {
 public:
  UnseenStores(Process& process, Window& window) : process_(process), window_(window) {}

  static bool isCompared(const LiveAllocation& allocation);

  // Before work with these arguments, some of which point into the allocation, is forwarded to `stream`.
  void beforeWork(const LiveAllocation& allocation, ByteView arguments, CUstream stream);
  // After the calling thread's work was forwarded, if there is any to follow up.
  bool awaitsWork() const { return awaiting_.load(std::memory_order_relaxed) > 0; }
  void afterWork(CUstream stream) noexcept;

  // These read an allocation that is compared, when it is saved and when it is checked.
  void readAtStart(const LiveAllocation& allocation, const PieceVisitor& visit);
  // For a later snapshot. A trace may start there or before, so what has changed is still looked for afterwards.
  void readAgain(const LiveAllocation& allocation, const PieceVisitor& visit);
  void readAtEnd(const LiveAllocation& allocation, const PieceVisitor& visit);

 private:
  struct Known {
    std::vector<size_t> hashes;  // by piece
    bool wasSaved = false;
    std::optional<uint64_t> hostWaitsAtLastUse;
    std::set<DeviceAddress> pointersInUse;  // given to the GPU since the host last waited for it
    bool wasNotAlwaysCompared = false;
    std::set<uint64_t> followed;  // offsets of the pieces that were compared when the whole was not

    // Returns whether the piece has changed.
    bool update(uint64_t offset, ByteView piece);
  };

  void sendWhole(const LiveAllocation& allocation, const Copy& copy, CUstream stream) const;
  // All pieces, if none are given.
  void compare(const LiveAllocation& allocation, const std::set<uint64_t>& pieces, Known& known, CUstream stream);

  Process& process_;
  Window& window_;
  std::mutex mutex_;
  std::map<Serial, Known> known_;
  uint64_t bytesComparedInVain_ = 0;
  std::map<uint32_t, std::vector<LiveAllocation>> usedByThread_;
  std::atomic<size_t> awaiting_ = 0;
};

}  // namespace gpurr::inline recorder
