// What a launch needs to know of its graph before the driver gets it. The GPU may be idle until then, and a walk over
// hundreds of nodes would keep it waiting.
#pragma once

#include "recorder/preload/graphs/described_graph.h"

namespace gpurr::inline recorder {

// It points into the graph, and is void once that changes.
struct GraphOutline {
  explicit GraphOutline(const DescribedGraph& graph);

  uint64_t kernels = 0;
  bool hasMemory = false;                       // nodes that allocate or free
  std::vector<const GraphNode*> otherNodes;     // that are not kernels, in order
  std::vector<const KnownFunction*> functions;  // once each
  std::vector<DeviceAddress> argumentWords;     // sorted, once each; any may be a pointer
};

}  // namespace gpurr::inline recorder
