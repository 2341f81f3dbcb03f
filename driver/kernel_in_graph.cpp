#include "driver/kernel_in_graph.h"

namespace gpurr::inline driver {

KernelInGraph::KernelInGraph(const Driver& driver, const CUDA_KERNEL_NODE_PARAMS& example) : driver_(driver) {
  CUgraph graph = nullptr;
  driver.graphCreate(&graph, 0);
  graph_ = {graph, [&driver](CUgraph made) { driver.graphDestroy.attempt(made); }};
  driver.graphAddKernelNode(&node_, graph, nullptr, 0, &example);
  executable_ = instantiate(driver, graph);
}

void KernelInGraph::launch(CUstream stream, const CUDA_KERNEL_NODE_PARAMS& parameters) const {
  const std::scoped_lock lock(mutex_);
  driver_.graphExecSetKernel(executable_.get(), node_, &parameters);
  driver_.graphLaunch(executable_.get(), stream);
}

}  // namespace gpurr::inline driver
