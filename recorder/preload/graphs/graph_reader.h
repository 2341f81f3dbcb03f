// Reads graphs through the driver.
#pragma once

#include "recorder/preload/state/process.h"

namespace gpurr::inline recorder {

std::vector<CUgraphNode> nodesOf(const Driver& driver, CUgraph graph);
std::vector<std::pair<CUgraphNode, GraphNode::Edge::Kind>> dependenciesOf(const Driver& driver, CUgraphNode node);

class GraphReader {
 public:
  // Without `usesPriorities` the driver ignores the priorities of nodes, and so does this.
  GraphReader(Process& process, bool usesPriorities)
      : process_(process),
        driver_(process.driver),
        context_(process.currentContext()),
        usesPriorities_(usesPriorities) {}

  // The markers must have been removed.
  DescribedGraph read(CUgraph graph, const BodyMarkers& markers) const;
  DescribedLaunch kernel(const CUDA_KERNEL_NODE_PARAMS& node, std::span<CUlaunchAttribute> attributes = {}) const;
  GraphNode::Action copy(const CUDA_MEMCPY3D& description) const;

 private:
  GraphNode::Action actionOf(CUgraph graph, CUgraphNode node, const BodyMarkers& markers) const;
  GraphNode::Action kernelAt(CUgraphNode node, const BodyMarkers& markers) const;
  GraphNode::Action conditionalAt(CUgraph graph, CUgraphNode node, const BodyMarkers& markers) const;

  Process& process_;
  const Driver& driver_;
  CUcontext context_;
  bool usesPriorities_;
};

inline GraphNode::StreamValues streamValuesOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& node) {
  return {node.paramArray, node.paramArray + node.count};
}

}  // namespace gpurr::inline recorder
