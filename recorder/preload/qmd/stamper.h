// Lets one context stamp completions into the channel.
#pragma once

#include "driver/builtin_kernels.h"
#include "recorder/preload/qmd/qmd_tap.h"

namespace gpurr {

// The GPU must be idle when this is destroyed, or it would stamp memory that it can no longer reach.
class Stamper {
 public:
  // Throws if the driver's callback cannot be had.
  Stamper(const Driver& driver, const Outbox& outbox, QmdTap& tap);

  DeviceAddress stamps() const { return stamps_.get(); }
  // Launches an empty kernel, whose stamp tells when the stream got there.
  message::StampSlot mark(CUstream stream) const;
  // Tells the collector what the GPU's clock reads. Needs an idle GPU.
  void sampleClock(CUstream stream) const;
  // Gives the callback slot back, and leaves the stamps reachable.
  void releaseTap() { tap_ = {}; }

 private:
  const Driver& driver_;
  const Outbox& outbox_;
  Mapping memory_;
  Owned<DeviceAddress> stamps_;
  BuiltinKernels kernels_;
  Owned<QmdTap*> tap_;
};

}  // namespace gpurr
