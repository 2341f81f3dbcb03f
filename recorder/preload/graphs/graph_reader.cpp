#include "recorder/preload/graphs/graph_reader.h"

#include <algorithm>

#include "driver/call_arguments.h"

namespace gpurr::inline recorder {
namespace {

using Unsupported = GraphNode::Unsupported;
using EdgeKind = GraphNode::Edge::Kind;

constexpr std::array<uint32_t, 12> kNodeAttributes = {CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
                                                      CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                      CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                      CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                                                      CU_LAUNCH_ATTRIBUTE_PRIORITY,
                                                      CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
                                                      CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
                                                      kPreferredClusterDimension,
                                                      kPreferredCarveout,
                                                      kNvlinkCentricScheduling,
                                                      kPortableClusterSizeMode,
                                                      kSharedMemoryMode};

Unsupported unsupportedType(int type) {
  constexpr int kBatchedCopy = 14;  // newer than the oldest supported toolkit
  if (type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL || type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT)
    return {"signals from outside the process are not recorded (a graph's semaphore node)"};
  if (type == kBatchedCopy) return {"graph nodes that are batched copies are not recorded"};
  return {format("graph nodes of type {} are not recorded", type)};
}

GraphNode::Action allocationOf(const CUDA_MEM_ALLOC_NODE_PARAMS& node) {
  if (node.poolProps.location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    return Unsupported{"graph nodes that allocate host memory are not recorded"};
  return GraphNode::Allocate{{DeviceAddress{node.dptr}, node.bytesize}, node.poolProps.location.id};
}

}  // namespace

std::vector<CUgraphNode> nodesOf(const Driver& driver, CUgraph graph) {
  size_t count = 0;
  driver.graphGetNodes(graph, nullptr, &count);
  std::vector<CUgraphNode> nodes(count);
  if (count > 0) driver.graphGetNodes(graph, nodes.data(), &count);
  return nodes;
}

std::vector<std::pair<CUgraphNode, EdgeKind>> dependenciesOf(const Driver& driver, CUgraphNode node) {
  size_t count = 0;
  driver.graphNodeDependencies(node, nullptr, nullptr, &count);
  std::vector<CUgraphNode> earlier(count);
  std::vector<CUgraphEdgeData> edges(count);
  if (count > 0) driver.graphNodeDependencies(node, earlier.data(), edges.data(), &count);
  std::vector<std::pair<CUgraphNode, EdgeKind>> dependencies;
  for (size_t index = 0; index < count; ++index) {
    EdgeKind kind = EdgeKind::plain;
    if (edges[index].from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER) kind = EdgeKind::launchOrder;
    if (edges[index].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC) kind = EdgeKind::programmatic;
    dependencies.emplace_back(earlier[index], kind);
  }
  return dependencies;
}

DescribedGraph GraphReader::read(CUgraph graph, const BodyMarkers& markers) const {
  DescribedGraph described{.body = markers.idOf(graph)};
  std::map<CUgraphNode, uint32_t> indexOf;
  for (CUgraphNode handle : nodesOf(driver_, graph)) {
    indexOf[handle] = static_cast<uint32_t>(described.nodes.size());
    described.nodes.push_back({handle, actionOf(graph, handle, markers)});
  }
  for (GraphNode& node : described.nodes) {
    for (const auto& [earlier, kind] : dependenciesOf(driver_, node.handle))
      node.after.push_back({indexOf.at(earlier), kind});
  }
  described.sort();
  return described;
}

GraphNode::Action GraphReader::actionOf(CUgraph graph, CUgraphNode node, const BodyMarkers& markers) const {
  const auto query = [&]<class Answer>(const auto& call, Answer answer) {
    call(node, &answer);
    return answer;
  };
  switch (const auto type = query(driver_.graphNodeGetType, CUgraphNodeType{})) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_HOST: return GraphNode::Nothing{};
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernelAt(node, markers);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return copy(query(driver_.graphMemcpyParams, CUDA_MEMCPY3D{}));
    case CU_GRAPH_NODE_TYPE_MEMSET: return fillOf(query(driver_.graphMemsetParams, CUDA_MEMSET_NODE_PARAMS{}));
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return GraphNode::Event{false, query(driver_.graphRecordedEvent, CUevent{})};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return GraphNode::Event{true, query(driver_.graphAwaitedEvent, CUevent{})};
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return std::make_shared<DescribedGraph>(read(query(driver_.graphChildGraph, CUgraph{}), markers));
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      return allocationOf(query(driver_.graphAllocParams, CUDA_MEM_ALLOC_NODE_PARAMS{}));
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return GraphNode::Free{DeviceAddress{query(driver_.graphFreeParams, CUdeviceptr{})}};
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return streamValuesOf(query(driver_.graphMemOpParams, CUDA_BATCH_MEM_OP_NODE_PARAMS{}));
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return conditionalAt(graph, node, markers);
    default: return unsupportedType(type);
  }
}

GraphNode::Action GraphReader::conditionalAt(CUgraph graph, CUgraphNode node, const BodyMarkers& markers) const {
  const std::optional<ConditionalRegistry::Node> known = process_.graphs.conditionals().find(graph, node);
  if (!known || !markers.log())
    return Unsupported{"a conditional graph node could not be watched, so it is not recorded"};
  if (markers.lastCondition() > kMostConditionHandles) {
    return Unsupported{
        format("conditional graph nodes are not recorded if their handles are above {}", kMostConditionHandles)};
  }
  GraphNode::Conditional conditional;
  for (CUgraph body : known->bodies)
    conditional.bodies.push_back(std::make_shared<DescribedGraph>(read(body, markers)));
  return conditional;
}

GraphNode::Action GraphReader::kernelAt(CUgraphNode node, const BodyMarkers& markers) const {
  const auto attributeAt = [&](uint32_t id) {
    CUlaunchAttribute attribute{.id = static_cast<CUlaunchAttributeID>(id)};
    driver_.graphKernelAttribute.attempt(node, attribute.id, &attribute.value);
    return attribute;
  };
  if (attributeAt(CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE).value.deviceUpdatableKernelNode.deviceUpdatable !=
      0)
    return Unsupported{"graph nodes that kernels can update are not recorded"};

  std::vector<CUlaunchAttribute> attributes;
  for (const uint32_t id : kNodeAttributes) {
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY && !usesPriorities_) continue;
    // Zero is a priority like any other, which overrides that of the stream.
    if (const CUlaunchAttribute attribute = attributeAt(id);
        id == CU_LAUNCH_ATTRIBUTE_PRIORITY || !isDefault(attribute))
      attributes.push_back(attribute);
  }
  CUDA_KERNEL_NODE_PARAMS parameters{};
  driver_.graphKernelParams(node, &parameters);
  DescribedLaunch launch = kernel(parameters, attributes);
  if (markers.log()) launch.addAttribute(kLastConditionHandle, bytesOf(static_cast<uint32_t>(markers.lastCondition())));
  return launch;
}

DescribedLaunch GraphReader::kernel(const CUDA_KERNEL_NODE_PARAMS& node,
                                    std::span<CUlaunchAttribute> attributes) const {
  CUfunction function = node.func != nullptr ? node.func : reinterpret_cast<CUfunction>(node.kern);
  const CUlaunchConfig config{
      node.gridDimX,  node.gridDimY,       node.gridDimZ, node.blockDimX,    node.blockDimY,
      node.blockDimZ, node.sharedMemBytes, nullptr,       attributes.data(), static_cast<unsigned>(attributes.size())};
  DescribedLaunch launch;
  launch.describe(process_.code.function(function, context_), config, node.kernelParams, node.extra);
  return launch;
}

GraphNode::Action GraphReader::copy(const CUDA_MEMCPY3D& description) const {
  const std::optional<Copy> copy = copyOf(description, process_.textures.locator());
  return copy ? GraphNode::Action(*copy) : Unsupported{kUnknownArray};
}

}  // namespace gpurr::inline recorder
