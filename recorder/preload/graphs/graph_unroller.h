// Sends one launch of a graph as ordinary work: chains of nodes become streams, and the edges between them events.
#pragma once

#include "recorder/preload/graphs/graph_copies.h"

namespace gpurr::inline recorder {

class GraphUnroller {
 public:
  GraphUnroller(Process& process, Window& window, GraphCopies& copies, const message::Issue& launch,
                std::map<CUgraphNode, Serial> exchanges)
      : process_(process), window_(window), copies_(copies), launch_(launch), exchanges_(std::move(exchanges)) {}

  // The graph starts and ends in this lane. Its conditional nodes must have been replaced by the bodies that ran.
  void unroll(const DescribedGraph& graph, uint32_t home = 0);

  // Those that could not be kept, since their kernels do not follow each other in one lane.
  uint64_t programmaticEdgesMadePlain() const { return madePlain_; }

 private:
  struct Placed {
    std::vector<GraphNode::Edge> after;
    uint32_t lane = 0;
    bool hasFollower = false;
    bool needsEvent = false;
    uint64_t event = 0;
  };

  std::vector<Placed> place(const DescribedGraph& graph, uint32_t home);
  bool mayStartEarly(const DescribedGraph& graph, std::span<const Placed> places, uint32_t index) const;
  void perform(const GraphNode& node, uint32_t lane, bool startsEarly);
  uint64_t recordEvent(uint32_t lane);
  void order(uint32_t lane, message::Ordered::How how, uint64_t event);
  message::Issue issueIn(uint32_t lane);

  // A GPU runs no more branches than this side by side. Further ones share lanes, which only orders them.
  static constexpr uint32_t kMostLanes = 16;

  Process& process_;
  Window& window_;
  GraphCopies& copies_;
  message::Issue launch_;
  std::map<CUgraphNode, Serial> exchanges_;  // of the kernels that talk to other GPUs
  std::array<const GraphNode*, kMostLanes> lastInLane_{};
  uint32_t lanesOpened_ = 0;
  uint64_t events_ = 0;
  uint64_t madePlain_ = 0;
};

}  // namespace gpurr::inline recorder
