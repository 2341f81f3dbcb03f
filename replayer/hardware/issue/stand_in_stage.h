// Has on the GPU what a batch's stand-ins need: the outputs to put in place, and room to copy the inputs to.
#pragma once

#include "driver/stand_in_kernels.h"
#include "replayer/hardware/issue/batches.h"
#include "replayer/hardware/load/loaded_trace.h"

namespace gpurr::inline replayer {

// A recording may have waited minutes for a peer, which is nothing to make a shared GPU repeat.
constexpr Nanoseconds kLongestHold = std::chrono::seconds(1);

class StandInStage {
 public:
  StandInStage(const Driver& driver, const Plan& plan, LoadedTrace& loaded);

  // It never moves, so a graph may hold it. Nothing for other work.
  std::optional<DeviceAddress> scriptOf(OperationId operation) const;

  // These need the GPU to have ended the trace's work.
  void prepare(const Batch& batch);
  // One after another, as the last run of the batch found them.
  Bytes inputsOf(OperationId operation) const;

 private:
  DeviceAddress stage(const StandIn& standIn, DeviceAddress free);
  void copy(DeviceAddress to, DeviceAddress from, uint64_t size) const;

  const Driver& driver_;
  const Plan& plan_;
  LoadedTrace& loaded_;
  Owned<CUstream> stream_;
  Owned<DeviceAddress> scripts_;
  std::map<OperationId, uint64_t> scriptOffsets_;
  Owned<DeviceAddress> room_;
  uint64_t roomBytes_ = 0;
  std::map<OperationId, std::vector<AddressRange>> inputs_;  // of those that are staged now
};

}  // namespace gpurr::inline replayer
