// Saves one context's device memory as a live migration does. Most is copied while the program runs. A pause is then
// only for checksumming all of it on the GPU, and copying what has changed since.
#pragma once

#include <set>

#include "recorder/preload/saving/piece_copier.h"

namespace gpurr::inline recorder {

// Any thread may use it.
class MemorySaver : Immovable {
 public:
  MemorySaver(Process& process, CUcontext context, CUdevice device)
      : process_(process), context_(context), device_(device) {}

  CUcontext context() const { return context_; }
  // Only memory that nothing but the GPU's work changes is saved in this way.
  static bool takes(const Process& process, const LiveAllocation& allocation);

  // While the program runs, until little is left or `interrupted` says so. Throws PauseTooLong if memory changes so
  // fast that the pause would be over the limit.
  void copyAhead(const std::function<bool()>& interrupted);
  // What that has copied since this was last called.
  std::optional<message::Saved> takeReport();

  // The collector keeps the pieces that are listed here for as long as this lives.
  struct Contents {
    std::unique_lock<YieldingMutex> lock;
    std::map<Serial, std::vector<Serial>> piecesByAllocation;
  };
  // The GPU must be done with the allocations. Those that the saver does not take are left out.
  enum class Reuse : uint8_t { later, never };
  Contents save(std::span<const LiveAllocation> allocations, Reuse reuse);

  // Frees what the collector holds for later windows.
  void forget();
  // Ends the copying in the background for good.
  void stop();
  // That too, before the context dies.
  void release();

 private:
  struct Stopped {};

  // Runs `step` with the context current, and while nothing is freed.
  void inBackground(const std::function<void(PieceCopier&)>& step);
  void prepareInBackground();
  std::vector<LivePiece> piecesSafeToRead();
  using Visitor = std::function<void(const LivePiece&, const Fingerprint&, PieceCopier&)>;
  // False if it was interrupted.
  bool checksumInBackground(std::span<const LivePiece> pieces, const std::function<bool()>& interrupted,
                            const Visitor& visit);
  std::vector<LivePiece> findChanged(std::span<const LivePiece> pieces, const std::function<bool()>& interrupted);
  uint64_t copyInBackground(std::span<const LivePiece> pieces, const std::function<bool()>& interrupted);
  bool isAllocated(const LivePiece& piece) const;
  void judgeRemainder(uint64_t bytes, Nanoseconds expectedPause);
  PieceCopier& copier();
  void waitForCollector() const;

  Process& process_;
  CUcontext context_;
  CUdevice device_;
  // The registry's lock on removals guards all of these.
  std::optional<PieceCopier> copier_;
  std::optional<message::Saved> report_;
  std::vector<Fingerprint> notToReuse_;
  std::set<DeviceAddress> copiedInLastPause_;
  bool isStopped_ = false;

  // Of the thread that copies ahead.
  bool knowsGlobals_ = false;
  bool hasToldOfChanges_ = false;
};

}  // namespace gpurr::inline recorder
