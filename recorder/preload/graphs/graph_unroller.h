// Sends one launch of a graph as ordinary work: chains of nodes become streams, and the edges between them events.
#pragma once

#include "recorder/preload/window/host_side.h"

namespace gpurr {

class GraphUnroller {
 public:
  GraphUnroller(Process& process, const Outbox& outbox, const message::Issue& launch);

  // Returns the host's sides of its copies, which are to be taken once the graph is complete.
  std::vector<HostSide> unroll(const DescribedGraph& graph) &&;

 private:
  // The end of a node: the lane that it ran in, and how much that lane had done by then.
  struct Point {
    uint32_t lane = 0;
    uint64_t length = 0;
    uint64_t event = 0;  // zero if it has no followers that could need one
  };

  Point unroll(const DescribedGraph& graph, Point start);
  Point enterAfter(std::span<const Point> earlier);
  void join(uint32_t lane, const Point& earlier);
  Point perform(const GraphNode& node, Point at);
  Point withEvent(Point point);
  void order(uint32_t lane, message::Ordered::How how, uint64_t event);
  message::Issue issueIn(uint32_t lane);

  Process& process_;
  const Outbox& outbox_;
  message::Issue launch_;
  std::vector<uint64_t> laneLengths_{0};
  uint32_t lanesShared_ = 0;
  uint64_t events_ = 0;
  std::vector<HostSide> hostSides_;
};

// Calls `visit` for each kernel that a launch of the graph runs.
void forEachKernel(const DescribedGraph& graph, const std::function<void(const DescribedLaunch&)>& visit);

}  // namespace gpurr
