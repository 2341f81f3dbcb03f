#include "recorder/preload/graphs/graph_registry.h"

#include <algorithm>
#include <set>

#include "driver/call_arguments.h"
#include "recorder/preload/window/host_side.h"

namespace gpurr {
namespace {

using Child = std::shared_ptr<DescribedGraph>;

// Of the nodes that could come next, the one that was created first does.
std::vector<uint32_t> topologicalOrder(const std::vector<GraphNode>& nodes) {
  std::vector<std::vector<uint32_t>> followers(nodes.size());
  std::vector<size_t> waitingFor(nodes.size());
  std::set<uint32_t> ready;
  for (uint32_t node = 0; node < nodes.size(); ++node) {
    for (const uint32_t earlier : nodes[node].after) followers[earlier].push_back(node);
    waitingFor[node] = nodes[node].after.size();
    if (waitingFor[node] == 0) ready.insert(node);
  }
  std::vector<uint32_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const uint32_t follower : followers[order.back()]) {
      if (--waitingFor[follower] == 0) ready.insert(follower);
    }
  }
  return order;
}

GraphNode* search(DescribedGraph& graph, CUgraphNode handle) {
  for (GraphNode& node : graph.nodes) {
    if (node.handle == handle) return &node;
    const auto* child = std::get_if<Child>(&node.action);
    if (GraphNode* found = child != nullptr ? search(**child, handle) : nullptr) return found;
  }
  return nullptr;
}

}  // namespace

GraphNode& DescribedGraph::nodeAt(CUgraphNode handle) {
  GraphNode* node = search(*this, handle);
  if (node == nullptr) throw unavailable("the graph has no such node");
  return *node;
}

void DescribedGraph::update(const DescribedGraph& newer) {
  const auto sameEdges = [](const GraphNode& a, const GraphNode& b) {
    return std::ranges::is_permutation(a.after, b.after);
  };
  if (!std::ranges::equal(nodes, newer.nodes, sameEdges))
    throw unavailable("the update lists its nodes in another order");
  for (size_t index = 0; index < nodes.size(); ++index) {
    const auto* child = std::get_if<Child>(&nodes[index].action);
    const auto* newerChild = std::get_if<Child>(&newer.nodes[index].action);
    if (child != nullptr && newerChild != nullptr) {
      (*child)->update(**newerChild);
    } else {
      nodes[index].action = newer.nodes[index].action;
    }
  }
}

DescribedGraph GraphReader::read(CUgraph graph) const {
  size_t count = 0;
  driver_.graphGetNodes(graph, nullptr, &count);
  std::vector<CUgraphNode> handles(count);
  if (count > 0) driver_.graphGetNodes(graph, handles.data(), &count);
  DescribedGraph described;
  std::map<CUgraphNode, uint32_t> indexOf;
  for (CUgraphNode handle : handles) {
    indexOf[handle] = static_cast<uint32_t>(described.nodes.size());
    described.nodes.push_back({handle, actionOf(handle)});
  }

  // An edge that lets a kernel start early is taken as a plain one, which orders at least as much.
  driver_.graphGetEdges(graph, nullptr, nullptr, nullptr, &count);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0) driver_.graphGetEdges(graph, from.data(), to.data(), kinds.data(), &count);
  for (size_t edge = 0; edge < count; ++edge)
    described.nodes[indexOf.at(to[edge])].after.push_back(indexOf.at(from[edge]));
  described.order = topologicalOrder(described.nodes);
  return described;
}

GraphNode::Action GraphReader::actionOf(CUgraphNode node) const {
  const auto query = [&]<class Answer>(const auto& call, Answer answer) {
    call(node, &answer);
    return answer;
  };
  switch (const auto type = query(driver_.graphNodeGetType, CUgraphNodeType{})) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_HOST: return GraphNode::Nothing{};
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernelAt(node);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return copy(query(driver_.graphMemcpyParams, CUDA_MEMCPY3D{}));
    case CU_GRAPH_NODE_TYPE_MEMSET: return fillOf(query(driver_.graphMemsetParams, CUDA_MEMSET_NODE_PARAMS{}));
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return GraphNode::Event{false, query(driver_.graphRecordedEvent, CUevent{})};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return GraphNode::Event{true, query(driver_.graphAwaitedEvent, CUevent{})};
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return std::make_shared<DescribedGraph>(read(query(driver_.graphChildGraph, CUgraph{})));
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return GraphNode::Unsupported{"graph nodes that allocate or free are not recorded"};
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return GraphNode::Unsupported{"conditional graph nodes are not recorded"};
    default: return GraphNode::Unsupported{format("graph nodes of type {} are not recorded", static_cast<int>(type))};
  }
}

DescribedLaunch GraphReader::kernelAt(CUgraphNode node) const {
  CUDA_KERNEL_NODE_PARAMS parameters{};
  driver_.graphKernelParams(node, &parameters);
  std::vector<CUlaunchAttribute> attributes;
  for (const CUlaunchAttributeID id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                       CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}) {
    // Each starts with a number that is zero where it was not set.
    CUlaunchAttribute attribute{.id = id};
    if (driver_.graphKernelAttribute.succeeds(node, id, &attribute.value) &&
        loadUnaligned<int>(&attribute.value) != 0) {
      attributes.push_back(attribute);
    }
  }
  return kernel(parameters, attributes);
}

DescribedLaunch GraphReader::kernel(const CUDA_KERNEL_NODE_PARAMS& node,
                                    std::span<CUlaunchAttribute> attributes) const {
  CUfunction function = node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern);
  const CUlaunchConfig config{
      node.gridDimX,  node.gridDimY,       node.gridDimZ, node.blockDimX,    node.blockDimY,
      node.blockDimZ, node.sharedMemBytes, nullptr,       attributes.data(), static_cast<unsigned>(attributes.size())};
  DescribedLaunch launch;
  launch.describe(code_.function(function, context_), config, node.kernelParams, node.extra);
  return launch;
}

GraphNode::Action GraphReader::copy(const CUDA_MEMCPY3D& description) const {
  const std::optional<Copy> geometry = copyOf(description);
  if (!geometry) return GraphNode::Unsupported{"graph nodes that copy arrays are not recorded"};
  const std::optional<Copy> copy = classified(*geometry, driver_);
  return copy ? GraphNode::Action(*copy) : GraphNode::Nothing{};
}

void GraphRegistry::add(CUgraphExec handle, DescribedGraph graph) {
  const std::scoped_lock lock(mutex_);
  executables_[handle] = std::make_shared<Executable>(Executable{nextSerial(), std::move(graph)});
}

void GraphRegistry::remove(CUgraphExec handle) {
  const std::scoped_lock lock(mutex_);
  executables_.erase(handle);
}

std::shared_ptr<GraphRegistry::Executable> GraphRegistry::find(CUgraphExec handle) const {
  const std::scoped_lock lock(mutex_);
  const auto found = executables_.find(handle);
  return found != executables_.end() ? found->second : nullptr;
}

std::shared_ptr<GraphRegistry::Executable> GraphRegistry::at(CUgraphExec handle) const {
  if (auto executable = find(handle)) return executable;
  throw unavailable("the graph could not be read when it was instantiated or updated");
}

}  // namespace gpurr
