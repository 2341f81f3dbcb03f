// What a launch needs to know of its graph before the driver gets it. The GPU may be idle until then, and a walk over
// hundreds of nodes would keep it waiting.
#pragma once

#include "recorder/preload/graphs/described_graph.h"

namespace gpurr::inline recorder {

// It points into the graph, and is void once that changes.
class GraphOutline {
 public:
  explicit GraphOutline(const DescribedGraph& graph);

  // Sorted, once each; any may be a pointer. They are found on first use, so only a recorded launch pays for them.
  const std::vector<DeviceAddress>& argumentWords() const;

  std::vector<const DescribedLaunch*> launches;
  bool hasMemory = false;                       // nodes that allocate or free
  bool isPlain = true;                          // its nodes only launch, copy, fill and order
  std::vector<const GraphNode*> otherNodes;     // that are not kernels, in order
  std::vector<const KnownFunction*> functions;  // once each

 private:
  mutable std::optional<std::vector<DeviceAddress>> argumentWords_;
};

}  // namespace gpurr::inline recorder
