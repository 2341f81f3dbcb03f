// gpurr's own kernels. They are PTX, which the driver compiles for whatever GPU it has.
#pragma once

#include <map>

#include "driver/kernel_in_graph.h"

namespace gpurr::inline driver {

// Lives in pinned memory, where both the host and the gate kernel see it.
struct GateFlags {
  uint32_t opened = 0;   // the host writes a gate's ticket here
  uint32_t expired = 0;  // a gate that gave up waiting writes its ticket here
};

// Blocks that each take `nanoseconds`, its one argument. It needs fewer registers than any launch is given.
constexpr const char* kTimedKernel = "gpurr_timed";

class BuiltinKernels {
 public:
  // How memory is checksummed and zeroed. Beside a program that goes on running, take graphs: KernelInGraph says why.
  enum class Route : uint8_t { stream, graphs };
  explicit BuiltinKernels(const Driver& driver, Route route = Route::stream);

  void launchEmpty(CUstream stream) const;
  // Holds the stream until the host opens the gate, or for `patience` at the most: it can never hang the GPU.
  void launchGate(CUstream stream, GateFlags* flags, uint32_t ticket, Nanoseconds patience) const;

  // From one empty kernel's end to the next one's, queued ahead. It differs from process to process. Needs QMD
  // timestamps.
  Nanoseconds timeEmptyLaunch() const;

  struct Spread {
    uint32_t blocks = 1;
    uint32_t threads = 1;
    uint32_t clusterSize = 1;
  };
  // Each block lingers briefly, so that the others must go elsewhere, and writes its SM's id to `smOfBlock`.
  void launchLocate(CUstream stream, Spread spread, uint32_t* smOfBlock) const;

  // Gives `sums` a 64-bit checksum of each piece of memory, by way of `sumsOnGpu`. Changed bytes keep theirs once in
  // 2^64 times.
  void launchChecksum(CUstream stream, std::span<const AddressRange> pieces, DeviceAddress sumsOnGpu,
                      std::span<uint64_t> sums) const;

  // The range must start at a multiple of eight.
  void launchZeroing(CUstream stream, AddressRange range) const;

  CUfunction function(const char* name) const;

 private:
  void launch(CUfunction kernel, CUstream stream, Spread spread, std::vector<void*> arguments) const;

  const Driver& driver_;
  CUfunction empty_;
  CUfunction gate_;
  CUfunction locate_;
  CUfunction checksum_;
  CUfunction zero_;
  std::map<CUfunction, KernelInGraph> inGraphs_;
};

}  // namespace gpurr::inline driver
