// The host's side of a graph's copies is read when the graph is complete, which is too late for an upload from memory
// that a later node downloads to.
#pragma once

#include "recorder/preload/graphs/graph_registry.h"
#include "recorder/preload/window/host_side.h"

namespace gpurr {

class OverwrittenUploads {
 public:
  // Before the graph is launched into `stream`: sets those bytes aside, in stream order.
  OverwrittenUploads(const DescribedGraph& graph, const Driver& driver, const Outbox& outbox, CUstream stream);

  // `hostSides` are those of the same graph, in its order.
  void giveTo(std::span<HostSide> hostSides) const;

 private:
  std::map<size_t, std::shared_ptr<const Bytes>> byPosition_;
};

}  // namespace gpurr
