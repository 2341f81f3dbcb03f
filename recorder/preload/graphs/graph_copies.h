// The copies of one launch of a graph. Their host sides are read when the graph is complete, which is too late for
// memory that a later node downloads to.
#pragma once

#include "recorder/preload/graphs/graph_memory.h"
#include "recorder/preload/window/host_side.h"

namespace gpurr::inline recorder {

class GraphCopies {
 public:
  // Before the graph is launched into `stream`. Sets aside, in stream order, the uploads that could be overwritten.
  GraphCopies(const GraphOutline& graph, const GraphMemory& memory, Process& process, Window& window, CUstream stream);

  bool involveHost() const;

  // After the launch: first the graph as it ran, then each of that graph's copy nodes in order, and then the end.
  void expect(const DescribedGraph& asRun);
  void send(const GraphNode& node, const message::Issue& issue);
  void takeHostSides() const;

 private:
  struct Node {
    Copy copy;
    std::shared_ptr<const Bytes> setAside;
    size_t runsLeft = 0;
  };

  bool willBeDownloadedTo(const AddressRange& range) const;
  void sendOverwritten(const Node& node, const message::Issue& issue);
  void sendWithHostSide(const Node& node, const message::Issue& issue, bool usesSetAside);

  Process& process_;
  const Outbox& outbox_;
  CUstream stream_;
  std::map<CUgraphNode, Node> nodes_;
  std::vector<const Node*> downloads_;
  std::map<const Node*, bool> downloaded_;  // so far; and whether a replay has those bytes at the host's address
  std::vector<HostSide> hostSides_;
};

}  // namespace gpurr::inline recorder
