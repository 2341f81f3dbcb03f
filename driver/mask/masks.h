// The masks that are in force in this process, and the callback that applies them.
#pragma once

#include <map>
#include <mutex>

#include "driver/context.h"
#include "driver/mask/fence_rules.h"
#include "driver/qmd_subscription.h"
#include "gpu/fence_mailbox.h"

namespace gpurr {

class Masks : Immovable {
 public:
  // Subscribes on first use, and throws if it cannot. Never destroyed, since programs launch until their last moment.
  static Masks& ofThisProcess();

  const Driver& driver() const { return driver_; }
  // That of the thread's context, or else the first.
  CUdevice currentGpu() const;
  CUdevice gpuOf(CUstream stream) const;
  // Measured on first use. Throws if the GPU cannot be partitioned.
  const Device& deviceOf(CUdevice gpu);

  // No other mask can take work outside it.
  void setFence(Fence fence);
  void warnOfUnusedRules();
  // `nullopt` clears a mask. deviceOf() must have succeeded for the GPU.
  void setGlobal(CUdevice gpu, const std::optional<TpcMask>& mask);
  void setStream(CUstream stream, const std::optional<TpcMask>& mask);
  static void setNext(CUdevice gpu, const std::optional<TpcMask>& mask);
  void uploadGraph(CUgraphExec graph, CUstream stream);

 private:
  struct Gpu {
    std::optional<Device> device;
    DeviceUuid uuid{};
    std::optional<TpcMask> global;
    // By shape, the mask that was wanted, the fence and the driver's own.
    std::map<std::tuple<LaunchShape, std::string, std::string, std::string>, TpcMask> widened;
  };

  Masks();

  Gpu& stateOf(CUdevice gpu, std::unique_lock<std::mutex>& lock);
  CUcontext contextOf(CUstream stream) const;
  const std::byte* qmdBufferOf(CUstream stream);
  const std::byte* probe(CUstream stream);
  // `ofStream` is where the QMDs of its stream are built.
  void onQmd(std::byte* qmd, const std::byte* ofStream) noexcept;
  TpcMask fenceFor(Gpu& state, std::unique_lock<std::mutex>& lock);
  TpcMask wantedFor(const std::byte* buffer, CUdevice gpu, const Gpu& state) const;
  static TpcMask fitted(const QmdFields& fields, const TpcMask& wanted, const TpcMask& fence, Gpu& state);

  const Driver driver_;
  std::mutex mutex_;  // never held across a driver call: the callback takes it under the driver's own locks
  FenceMailbox mailbox_;
  std::optional<FenceRules> rules_;
  std::map<CUdevice, Gpu> gpus_;
  std::map<CUstream, size_t> numberOfStream_;  // in the order of their first launches
  std::map<const std::byte*, TpcMask> byQmdBuffer_;

  std::mutex probingMutex_;
  CUkernel emptyKernel_ = nullptr;
  std::map<unsigned long long, const std::byte*> bufferOfStreamId_;
  QmdSubscription subscription_;
};

}  // namespace gpurr
