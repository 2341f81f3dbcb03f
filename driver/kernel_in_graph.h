// A kernel that is launched as a graph of one node. Once a second stream has launched a few kernels directly, an H100
// starts every kernel of the process later. Graphs do not cause that.
#pragma once

#include <mutex>

#include "driver/resources.h"

namespace gpurr::inline driver {

class KernelInGraph : Immovable {
 public:
  // Launches nothing. All later launches must name the same function.
  KernelInGraph(const Driver& driver, const CUDA_KERNEL_NODE_PARAMS& example);

  void launch(CUstream stream, const CUDA_KERNEL_NODE_PARAMS& parameters) const;

 private:
  const Driver& driver_;
  Owned<CUgraph> graph_;
  CUgraphNode node_ = nullptr;
  Owned<CUgraphExec> executable_;
  mutable std::mutex mutex_;  // from an update until its launch
};

}  // namespace gpurr::inline driver
