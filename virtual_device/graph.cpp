#include "virtual_device/graph.h"

#include <functional>

namespace gpurr::virtual_device {
namespace {

std::vector<size_t> lastNodesOf(const Graph& graph) {
  std::vector<size_t> last;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const Node::Edge& edge : graph.nodes[index].after) std::erase(last, edge.from);
    last.push_back(index);
  }
  return last;
}

// As a card pairs them: the last nodes in their order, and each node's dependencies in theirs.
void inherit(Graph& newer, const Graph& older) {
  const auto requireSame = [](size_t one, size_t other) {
    require(one == other, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  };
  const std::vector<size_t> newLast = lastNodesOf(newer);
  const std::vector<size_t> oldLast = lastNodesOf(older);
  requireSame(newer.nodes.size(), older.nodes.size());
  requireSame(newLast.size(), oldLast.size());
  std::map<size_t, size_t> oldOf;
  for (size_t position = 0; position < newLast.size(); ++position) oldOf[newLast[position]] = oldLast[position];
  for (size_t index = newer.nodes.size(); index-- > 0;) {
    Node& node = newer.nodes[index];
    const Node& old = older.nodes[oldOf.at(index)];
    requireSame(node.action.index(), old.action.index());
    requireSame(node.after.size(), old.after.size());
    requireSame(node.graphs.size(), old.graphs.size());
    for (size_t edge = 0; edge < node.after.size(); ++edge)
      requireSame(oldOf.try_emplace(node.after[edge].from, old.after[edge].from).first->second, old.after[edge].from);
    for (size_t inner = 0; inner < node.graphs.size(); ++inner) inherit(node.graphs[inner], old.graphs[inner]);
    node.original = old.original;
    node.isEnabled = old.isEnabled;
  }
}

}  // namespace

Node& Graph::add(Node::Action action, std::span<const CUgraphNode> after, std::span<const CUgraphEdgeData> edges) {
  Node node{.action = std::move(action), .owner = this};
  for (size_t edge = 0; edge < after.size(); ++edge) {
    const auto earlier = std::ranges::find(nodes.rbegin(), nodes.rend(), after[edge], &Node::handle);
    require(earlier != nodes.rend());
    node.after.push_back(
        {static_cast<size_t>(nodes.rend() - earlier - 1), edges.empty() ? CUgraphEdgeData{} : edges[edge]});
  }
  Node& added = nodes.emplace_back(std::move(node));
  added.original = &added;
  return added;
}

void Graph::append(Node::Action action) {
  if (nodes.empty()) {
    add(std::move(action), {});
    return;
  }
  CUgraphEdgeData edge{};
  if (auto* kernel = std::get_if<KernelNode>(&action)) {
    const auto early = kernel->attributes.extract(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    if (early && early.mapped().programmaticStreamSerializationAllowed != 0 &&
        std::holds_alternative<KernelNode>(nodes.back().action)) {
      edge = {CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    }
  }
  add(std::move(action), std::array{nodes.back().handle()}, {&edge, 1});
}

std::vector<const Node*> Graph::ordered() const {
  std::vector<const Node*> order;
  std::vector<bool> isListed(nodes.size());
  const std::function<void(size_t)> list = [&](size_t index) {
    if (isListed[index]) return;
    isListed[index] = true;
    for (const Node::Edge& edge : nodes[index].after) list(edge.from);
    order.push_back(&nodes[index]);
  };
  for (size_t index = 0; index < nodes.size(); ++index) list(index);
  return order;
}

void Graph::adoptNodes() {
  for (Node& node : nodes) {
    node.owner = this;
    node.original = &node;
    for (Graph& inner : node.graphs) inner.adoptNodes();
  }
}

void Graph::update(Graph newer) {
  inherit(newer, *this);
  nodes = std::move(newer.nodes);
  defaults = std::move(newer.defaults);
}

}  // namespace gpurr::virtual_device
