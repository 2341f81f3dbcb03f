// Lets one context timestamp completions into the channel.
#pragma once

#include "driver/builtin_kernels.h"
#include "recorder/preload/qmd/qmd_tap.h"

namespace gpurr::inline recorder {

// The GPU must be idle when this is destroyed, or it would timestamp memory that it can no longer reach.
// Its own launches need an idle GPU. They go to the legacy stream, which most programs use too: a second stream would
// slow the program's kernels, as KernelInGraph says.
class Timestamper {
 public:
  // Throws if the driver's callback cannot be had.
  Timestamper(const Driver& driver, const Outbox& outbox, QmdTap& tap);

  // Null if this GPU did not write the timestamp of a launch of gpurr's own. QMDs are then kept but not edited.
  DeviceAddress timestamps() const { return timestamps_.get(); }
  // Launches an empty kernel, whose timestamp tells when the stream got there.
  message::TimestampSlot mark(CUstream stream) const;
  // Tells the collector what the GPU's clock reads.
  void sampleClock() const;
  // Gives the callback slot back, and leaves the timestamps reachable.
  void releaseTap() { tap_ = {}; }

 private:
  bool timestampsArrive() const;

  const Driver& driver_;
  const Outbox& outbox_;
  Mapping memory_;
  Owned<MutableBytes> reachable_;  // the same memory, at an address that a QMD can hold
  Owned<DeviceAddress> timestamps_;
  BuiltinKernels kernels_;
  Owned<QmdTap*> tap_;
};

}  // namespace gpurr::inline recorder
