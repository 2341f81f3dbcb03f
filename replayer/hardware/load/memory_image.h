// Gives allocations the bytes that they started with, and hashes what they hold. Most of that memory is weights, which
// never change: checksums on the GPU find the pieces that did, and only those are restored. A piece is downloaded and
// hashed only when its checksum is new, so the passes and partitions of a sweep pay for equal results once.
#pragma once

#include "driver/builtin_kernels.h"
#include "replayer/hardware/load/loaded_code.h"
#include "replayer/hardware/worker/progress.h"

namespace gpurr::inline replayer {

// Every method needs the trace's work to have ended, and leaves none of its own.
class MemoryImage {
 public:
  MemoryImage(const Driver& driver, const BuiltinKernels& kernels, const Trace& trace, LoadedCode& code,
              Progress& progress);

  void restoreWindowStart();
  // Of the pieces that have changed in any pass so far. It does not look, and so hardly loads the GPU.
  void restoreUsualChanges();
  void initialise(AllocationId id);
  void noteWork() { sumsAreCurrent_ = false; }
  // Counts in all that was allocated since the window's start, since that has no checksums.
  std::vector<AddressRange> changedBy(const std::function<void()>& work);

  Content digest(AllocationId id);
  Bytes read(AllocationId id, size_t piece);
  // Of every allocation that has been initialised since the last restore.
  std::vector<Content> digestInitialised();

 private:
  struct Hashed {
    uint64_t sum = 0;
    Hash hash;
  };
  // Of an allocation that is there at the window's start.
  struct Piece {
    AllocationId allocation{};
    uint64_t initialSum = 0;
    bool hasChanged = false;
    std::optional<DeviceAddress> spare;  // a copy on the GPU; without room for one, the file is read again
    std::optional<Hashed> lastHashed;
  };

  DeviceAddress addressNow(const Allocation& allocation) const;
  void takeSums();
  bool differs(size_t piece) const { return sums_.get()[piece] != pieces_[piece].initialSum; }
  std::optional<Hash> knownHash(AllocationId id, size_t index) const;
  void rememberHashes(AllocationId id, const Content& content);
  void restore(const std::vector<size_t>& pieces);
  void keepSpares(const std::vector<size_t>& pieces);
  void fill(const Allocation& allocation, uint64_t offset, uint64_t size);
  void copy(DeviceAddress to, DeviceAddress from, uint64_t size);
  void wait();

  const Driver& driver_;
  const BuiltinKernels& kernels_;
  const Trace& trace_;
  LoadedCode& code_;
  Progress& progress_;
  Owned<CUstream> stream_;
  Owned<MutableBytes> bounce_;

  std::vector<Piece> pieces_;
  std::map<AllocationId, size_t> firstPieceOf_;
  Owned<std::span<AddressRange>> ranges_;  // these three by piece
  Owned<std::span<uint64_t>> sums_;
  Owned<DeviceAddress> sumsOnGpu_;
  bool sumsAreCurrent_ = false;
  std::vector<Owned<DeviceAddress>> spares_;
  std::set<AllocationId> initialisedLater_;
};

}  // namespace gpurr::inline replayer
