// Whether GPGPU-Sim can run a launch, and what it must be given.
#pragma once

#include "replayer/extract/capture.h"
#include "replayer/extract/gpgpu_sim_ptx.h"
#include "replayer/extract/kernel_code.h"

namespace gpurr::inline replayer {

class GpgpuSimForm {
 public:
  // Throws a finding that names all that the simulator cannot run. This needs no GPU.
  GpgpuSimForm(const Trace& trace, OperationId launch, const KernelCode& code, uint32_t smCount);

  // Drops what the kernel's PTX does not use, and adds notes. Throws likewise.
  void fit(Capture& capture, KernelCode& code, bool hasTolerance) const;

  uint32_t smCount() const { return smCount_; }
  uint32_t architecture() const { return ptx_.architecture; }

 private:
  uint32_t smCount_;
  GpgpuSimPtx ptx_;
};

}  // namespace gpurr::inline replayer
