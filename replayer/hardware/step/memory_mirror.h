// Remembers the memory that is alive, so that what a launch then changes can be found, shown and undone. The host
// keeps a copy only of the pieces that are no longer as the trace has them.
#pragma once

#include <set>

#include "replayer/hardware/load/loaded_trace.h"
#include "replayer/stepping/stepped_job.h"

namespace gpurr::inline replayer {

// Every method needs the trace's work to have ended, and leaves none of its own.
class MemoryMirror {
 public:
  using Checksums = std::map<PieceId, uint64_t>;

  // The memory must be that of the window's start.
  MemoryMirror(const Machine& machine, const Trace& trace, LoadedTrace& loaded);

  void add(AllocationId allocation);
  void remove(AllocationId allocation);

  // Takes the GPU's memory as it is now.
  void remember();
  // Gives the GPU what was remembered, but zeros in some pieces.
  void restore(const std::set<PieceId>& zeroed = {});
  // The pieces that have changed since restore().
  Checksums changes();

  // In these three, pointers to globals are the recorded ones.
  Bytes remembered(PieceId id) const;
  Bytes present(PieceId id);
  void replace(PieceId id, Bytes bytes);

  // Other code for the same trace has its own copy of each global. The first fills those, and the second takes back
  // what has changed in them.
  void lendGlobals(LoadedCode& other);
  void takeBackGlobals(const LoadedCode& other);

 private:
  struct Piece {
    AddressRange range;
    std::optional<uint64_t> rememberedSum;  // none until it is first seen
    std::optional<Bytes> bytes;             // none while they are the trace's
    uint64_t sum = 0;
    std::optional<uint64_t> sumOfZeros;
    bool isZeroed = false;
  };

  void takeSums();
  Bytes download(const AddressRange& range);
  void upload(DeviceAddress to, ByteView bytes);
  void wait();
  Bytes onGpu(PieceId id) const;
  AddressRange rangeIn(const LoadedCode& other, PieceId global) const;

  const Driver& driver_;
  const BuiltinKernels& kernels_;
  const Trace& trace_;
  LoadedTrace& loaded_;
  Owned<CUstream> stream_;
  Owned<MutableBytes> bounce_;
  std::map<PieceId, Piece> pieces_;
  std::map<PieceId, Bytes> lent_;

  // With room for every piece.
  Owned<std::span<AddressRange>> ranges_;
  Owned<std::span<uint64_t>> sums_;
  Owned<DeviceAddress> sumsOnGpu_;
};

}  // namespace gpurr::inline replayer
