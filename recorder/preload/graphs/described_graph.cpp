#include "recorder/preload/graphs/described_graph.h"

#include <set>

namespace gpurr::inline recorder {
namespace {

GraphNode* search(DescribedGraph& graph, CUgraphNode handle) {
  for (GraphNode& node : graph.nodes) {
    if (node.handle == handle) return &node;
    for (const ChildGraph& inner : node.graphs()) {
      if (GraphNode* found = search(*inner, handle)) return found;
    }
  }
  return nullptr;
}

// In an update the driver pairs the nodes that nothing follows in the order in which it lists them, and from there each
// node's dependencies in the order in which they were given. Paired nodes have the same position in this list.
std::vector<uint32_t> pairingOrder(const DescribedGraph& graph) {
  std::vector<bool> hasFollower(graph.nodes.size());
  for (const GraphNode& node : graph.nodes) {
    for (const GraphNode::Edge& edge : node.after) hasFollower[edge.from] = true;
  }
  std::vector<uint32_t> order;
  for (uint32_t index = 0; index < graph.nodes.size(); ++index) {
    if (!hasFollower[index]) order.push_back(index);
  }
  std::vector<bool> isListed(graph.nodes.size());
  for (size_t next = 0; next < order.size(); ++next) {
    for (const GraphNode::Edge& edge : graph.nodes[order[next]].after) {
      if (!isListed[edge.from]) order.push_back(edge.from);
      isListed[edge.from] = true;
    }
  }
  return order;
}

void inherit(DescribedGraph& newer, const DescribedGraph& older) {
  const auto require = [](bool holds) {
    if (!holds) throw unavailable("the nodes of the update cannot be paired with those of the graph");
  };
  const std::vector<uint32_t> newOrder = pairingOrder(newer);
  const std::vector<uint32_t> oldOrder = pairingOrder(older);
  require(newOrder.size() == oldOrder.size());
  for (size_t position = 0; position < newOrder.size(); ++position) {
    GraphNode& node = newer.nodes[newOrder[position]];
    const GraphNode& old = older.nodes[oldOrder[position]];
    require(node.after.size() == old.after.size() && node.graphs().size() == old.graphs().size());
    node.handle = old.handle;
    node.isEnabled = old.isEnabled;
    for (size_t inner = 0; inner < node.graphs().size(); ++inner) inherit(*node.graphs()[inner], *old.graphs()[inner]);
  }
}

}  // namespace

std::span<const ChildGraph> GraphNode::graphs() const {
  if (const auto* child = as<ChildGraph>()) return {child, 1};
  if (const auto* conditional = as<Conditional>()) return conditional->bodies;
  return {};
}

// Of the nodes that could come next, the one that was created first does.
void DescribedGraph::sort() {
  std::vector<std::vector<uint32_t>> followers(nodes.size());
  std::vector<size_t> waitingFor(nodes.size());
  std::set<uint32_t> ready;
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    for (const GraphNode::Edge& edge : nodes[node].after) followers[edge.from].push_back(node);
    waitingFor[node] = nodes[node].after.size();
    if (waitingFor[node] == 0) ready.insert(node);
  }
  order.clear();
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const uint32_t follower : followers[order.back()]) {
      if (--waitingFor[follower] == 0) ready.insert(follower);
    }
  }
}

GraphNode& DescribedGraph::nodeAt(CUgraphNode handle) {
  GraphNode* node = search(*this, handle);
  if (node == nullptr) throw unavailable("the graph has no such node");
  return *node;
}

void DescribedGraph::update(DescribedGraph newer) {
  inherit(newer, *this);
  *this = std::move(newer);
}

}  // namespace gpurr::inline recorder
