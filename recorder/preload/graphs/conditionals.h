// Conditional nodes: if, if-else, while and switch. A launch is recorded as the bodies that ran, so a trace has no
// conditions and a replay has no loops.
#pragma once

#include "recorder/preload/graphs/body_log.h"

namespace gpurr::inline recorder {

// The driver tells a conditional node's bodies only to the call that makes the node.
class ConditionalRegistry {
 public:
  struct Node {
    CUgraphConditionalHandle condition = 0;
    CUcontext context = nullptr;
    std::vector<CUgraph> bodies;
  };

  void add(CUgraph graph, CUgraphNode handle, Node node);
  void removeGraph(CUgraph graph);
  void removeNode(CUgraphNode handle);
  std::optional<Node> find(CUgraph graph, CUgraphNode handle) const;
  bool isEmpty() const;

  std::shared_ptr<BodyLog> logOf(const Driver& driver, CUcontext context);
  void forgetContext(CUcontext context);

 private:
  void removeBodies(const Node& node);

  mutable std::recursive_mutex mutex_;
  std::map<CUgraph, std::map<CUgraphNode, Node>> byGraph_;
  std::map<CUgraphNode, CUgraph> graphOf_;
  std::map<CUcontext, std::shared_ptr<BodyLog>> logs_;
};

// Ends each body within a graph with a marker for the log, while the driver copies the graph into an executable one.
// The program's own graph gets back its shape.
class BodyMarkers : Immovable {
 public:
  // Does not throw. If a body cannot be marked, none is.
  BodyMarkers(const Driver& driver, ConditionalRegistry& registry, CUgraph graph);
  ~BodyMarkers() { remove(); }

  // Takes them out of the graph. The functions below still tell of them, until forget().
  void remove();
  void forget();

  BodyId idOf(CUgraph body) const;
  // Null if there are no markers.
  const std::shared_ptr<BodyLog>& log() const { return log_; }
  CUgraphConditionalHandle lastCondition() const { return lastCondition_; }

 private:
  void markWithin(CUgraph graph);
  void mark(CUgraph body, CUcontext context);

  const Driver& driver_;
  ConditionalRegistry& registry_;
  std::vector<CUgraphNode> markers_;
  std::map<CUgraph, BodyId> ids_;
  std::shared_ptr<BodyLog> log_;
  CUgraphConditionalHandle lastCondition_ = 0;
};

// The graph as it ran: each conditional node becomes a child graph, which is a chain of the bodies in its log.
DescribedGraph withBodiesAsRun(const DescribedGraph& graph, std::span<const BodyId> log);

}  // namespace gpurr::inline recorder
