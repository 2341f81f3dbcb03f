// Entry points: building, changing and reading graphs.

#include <algorithm>

#include "virtual_device/arrays.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

Node& nodeAt(CUgraphNode handle) {
  require(handle != nullptr);
  return *reinterpret_cast<Node*>(handle);
}

template <class Kind>
Kind& actionAt(CUgraphNode handle) {
  auto* action = std::get_if<Kind>(&nodeAt(handle).action);
  require(action != nullptr);
  return *action;
}

Node* search(Graph& graph, const Node* original) {
  for (Node& node : graph.nodes) {
    if (node.original == original) return &node;
    for (Graph& inner : node.graphs) {
      if (Node* found = search(inner, original)) return found;
    }
  }
  return nullptr;
}

Node& nodeIn(CUgraphExec executable, CUgraphNode original) {
  Node* found = search(graphAt(executable), &nodeAt(original));
  require(found != nullptr);
  return *found;
}

Graph& outermost(Graph& graph) { return graph.parent != nullptr ? outermost(*graph.parent) : graph; }

KernelNode kernelOf(const CUDA_KERNEL_NODE_PARAMS& given) {
  require(given.func != nullptr);
  Function& function = *reinterpret_cast<FunctionHandle*>(given.func)->function;
  const LaunchShape shape{{given.gridDimX, given.gridDimY, given.gridDimZ},
                          {given.blockDimX, given.blockDimY, given.blockDimZ},
                          {},
                          static_cast<uint32_t>(function[FunctionAttribute::registers]),
                          given.sharedMemBytes + function[FunctionAttribute::staticSharedBytes]};
  return {&function, shape, argumentBytes(function.parameters, given.kernelParams, given.extra)};
}

template <class MakeAction>
CUresult add(CUgraphNode* handle, CUgraph graph, const CUgraphNode* after, size_t count, const MakeAction& makeAction) {
  return serve([&](Gpu&) { *handle = graphAt(graph).add(makeAction(), {after, count}).handle(); });
}

StreamValuesNode streamValuesOf(const CUDA_BATCH_MEM_OP_NODE_PARAMS& given) {
  StreamValuesNode batch(given.paramArray, given.paramArray + given.count);
  for (const CUstreamBatchMemOpParams& entry : batch) {
    require(entry.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32 || entry.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32,
            CUDA_ERROR_NOT_SUPPORTED);
  }
  return batch;
}

void addBodies(Node& node, CUDA_CONDITIONAL_NODE_PARAMS& parameters) {
  std::vector<CUgraph>& handles = std::get<ConditionalNode>(node.action).handedOut;
  node.graphs.resize(parameters.size, {.parent = node.owner});
  for (Graph& body : node.graphs) handles.push_back(reinterpret_cast<CUgraph>(&body));
  parameters.phGraph_out = handles.data();
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return serve([&](Gpu&) { *graph = reinterpret_cast<CUgraph>(new Graph); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return serve([&](Gpu&) { delete &graphAt(graph); });
}

CUresult cuGraphClone(CUgraph* copy, CUgraph original) {
  return serve([&](Gpu&) {
    for (const Node& node : graphAt(original).nodes) {
      require(
          !std::holds_alternative<ConditionalNode>(node.action) && !std::holds_alternative<AllocateNode>(node.action),
          CUDA_ERROR_NOT_SUPPORTED);
    }
    auto* made = new Graph(graphAt(original));
    made->adoptNodes();
    *copy = reinterpret_cast<CUgraph>(made);
  });
}

extern "C" CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                              const CUgraphEdgeData* /*kinds*/, size_t count) {
  return serve([&](Gpu&) {
    std::deque<Node>& nodes = graphAt(graph).nodes;
    for (size_t edge = 0; edge < count; ++edge) {
      const auto earlier = std::ranges::find(nodes, from[edge], &Node::handle);
      require(earlier != nodes.end());
      nodeAt(to[edge]).after.push_back({static_cast<size_t>(earlier - nodes.begin())});
    }
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return add(node, graph, after, count, [&] { return kernelOf(*kernel); });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return add(node, graph, after, count, [&] { return *copy; });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext /*context*/) {
  return add(node, graph, after, count, [&] { return *fill; });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return serve([&](Gpu&) {
    Node& added = graphAt(graph).add(ChildNode{}, {after, count});
    added.graphs.emplace_back(graphAt(child)).adoptNodes();
    *node = added.handle();
  });
}

CUresult cuGraphAddBatchMemOpNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch) {
  return add(node, graph, after, count, [&] { return streamValuesOf(*batch); });
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph, CUcontext /*context*/,
                                        unsigned value, unsigned flags) {
  return serve([&](Gpu& gpu) {
    if (!gpu.configuration().runsKernels) gpu.configuration().reportLoss("conditional graph nodes need kernels to run");
    require(gpu.configuration().runsKernels, CUDA_ERROR_NOT_SUPPORTED);
    auto& defaults = outermost(graphAt(graph)).defaults;
    defaults.push_back(flags == CU_GRAPH_COND_ASSIGN_DEFAULT ? std::optional(value) : std::nullopt);
    *handle = defaults.size();
  });
}

// For kernels with edges of any kind, and for conditional nodes.
extern "C" CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                      const CUgraphEdgeData* edges, size_t count, CUgraphNodeParams* any) {
  return serve([&](Gpu&) {
    const auto add = [&](Node::Action action) -> Node& {
      Node& added = graphAt(graph).add(std::move(action), {after, count}, {edges, edges != nullptr ? count : 0});
      *node = added.handle();
      return added;
    };
    if (any->type == CU_GRAPH_NODE_TYPE_KERNEL) {
      add(kernelOf(loadUnaligned<CUDA_KERNEL_NODE_PARAMS>(&any->kernel)));
      return;
    }
    require(any->type == CU_GRAPH_NODE_TYPE_CONDITIONAL, CUDA_ERROR_NOT_SUPPORTED);
    CUDA_CONDITIONAL_NODE_PARAMS& conditional = any->conditional;
    require(conditional.size > 0 && conditional.handle - 1 < outermost(graphAt(graph)).defaults.size());
    addBodies(add(ConditionalNode{conditional.handle, conditional.type}), conditional);
  });
}

// Only the newest node of a graph.
CUresult cuGraphDestroyNode(CUgraphNode node) {
  return serve([&](Gpu&) {
    std::deque<Node>& nodes = nodeAt(node).owner->nodes;
    require(nodes.back().handle() == node, CUDA_ERROR_NOT_SUPPORTED);
    nodes.pop_back();
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return serveInContext([&](Gpu& gpu) {
    require(gpu.captures().try_emplace(&gpu.queueOf(stream), std::make_unique<Graph>()).second,
            CUDA_ERROR_ILLEGAL_STATE);
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return serveInContext([&](Gpu& gpu) {
    auto capture = gpu.captures().extract(&gpu.queueOf(stream));
    require(!capture.empty(), CUDA_ERROR_ILLEGAL_STATE);
    *graph = reinterpret_cast<CUgraph>(capture.mapped().release());
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return serve([&](Gpu& gpu) {
    *status =
        gpu.captures().contains(&gpu.queueOf(stream)) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return serve([&](Gpu&) {
    std::deque<Node>& all = graphAt(graph).nodes;
    *count = nodes != nullptr ? std::min(*count, all.size()) : all.size();
    for (size_t index = 0; nodes != nullptr && index < *count; ++index) nodes[index] = all[index].handle();
  });
}

extern "C" CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* kinds,
                                       size_t* count) {
  return serve([&](Gpu&) {
    std::deque<Node>& nodes = graphAt(graph).nodes;
    const size_t room = from != nullptr ? *count : 0;
    size_t edges = 0;
    for (Node& node : nodes) {
      for (const Node::Edge& edge : node.after) {
        if (edges < room) std::tie(from[edges], to[edges]) = std::pair(nodes[edge.from].handle(), node.handle());
        if (edges < room && kinds != nullptr) kinds[edges] = edge.data;
        ++edges;
      }
    }
    *count = from != nullptr ? std::min(room, edges) : edges;
  });
}

extern "C" CUresult cuGraphNodeGetDependencies_v2(CUgraphNode handle, CUgraphNode* earlier, CUgraphEdgeData* kinds,
                                                  size_t* count) {
  return serve([&](Gpu&) {
    const Node& node = nodeAt(handle);
    *count = earlier != nullptr ? std::min(*count, node.after.size()) : node.after.size();
    for (size_t index = 0; earlier != nullptr && index < *count; ++index) {
      earlier[index] = node.owner->nodes[node.after[index].from].handle();
      if (kinds != nullptr) kinds[index] = node.after[index].data;
    }
  });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  constexpr std::array kTypes = {CU_GRAPH_NODE_TYPE_KERNEL,       CU_GRAPH_NODE_TYPE_MEMCPY,
                                 CU_GRAPH_NODE_TYPE_MEMSET,       CU_GRAPH_NODE_TYPE_GRAPH,
                                 CU_GRAPH_NODE_TYPE_MEM_ALLOC,    CU_GRAPH_NODE_TYPE_MEM_FREE,
                                 CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, CU_GRAPH_NODE_TYPE_CONDITIONAL};
  return serve([&](Gpu&) { *type = kTypes.at(nodeAt(node).action.index()); });
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return serve([&](Gpu&) {
    auto& [function, shape, arguments, attributes, pointers, qmd] = actionAt<KernelNode>(node);
    pointers.clear();
    for (const Parameter parameter : function->parameters) pointers.push_back(&arguments[parameter.offset]);
    *parameters = {reinterpret_cast<CUfunction>(&function->asFunction),
                   shape.grid.x,
                   shape.grid.y,
                   shape.grid.z,
                   shape.block.x,
                   shape.block.y,
                   shape.block.z,
                   shape.sharedBytes - (*function)[FunctionAttribute::staticSharedBytes],
                   pointers.data()};
  });
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                       const CUkernelNodeAttrValue* value) {
  return serve([&](Gpu&) {
    KernelNode& kernel = actionAt<KernelNode>(node);
    kernel.attributes[attribute] = *value;
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) kernel.shape.cooperative = value->cooperative != 0;
    if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) kernel.shape.cluster = loadUnaligned<Dim3>(value);
  });
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute, CUkernelNodeAttrValue* value) {
  return serve([&](Gpu&) {
    const LaunchShape& shape = actionAt<KernelNode>(node).shape;
    const Attributes& attributes = actionAt<KernelNode>(node).attributes;
    *value = attributes.contains(attribute) ? attributes.at(attribute) : CUkernelNodeAttrValue{};
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) value->cooperative = shape.cooperative ? 1 : 0;
    if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && shape.clusterSize() > 1)
      value->clusterDim = {shape.cluster.x, shape.cluster.y, shape.cluster.z};
  });
}

// No call is ever refused for another thread's capture, so the mode only has to be remembered.
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  thread_local CUstreamCaptureMode current = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::swap(*mode, current);
  return CUDA_SUCCESS;
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  return serve([&](Gpu&) { *copy = actionAt<CUDA_MEMCPY3D>(node); });
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* fill) {
  return serve([&](Gpu&) { *fill = actionAt<CUDA_MEMSET_NODE_PARAMS>(node); });
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* allocation) {
  return serve([&](Gpu&) {
    const AddressRange& range = actionAt<AllocateNode>(node).range;
    *allocation = {.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE}},
                   .bytesize = range.size,
                   .dptr = number(range.start)};
  });
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return serve([&](Gpu&) { *address = number(actionAt<FreeNode>(node).address); });
}

CUresult cuGraphBatchMemOpNodeGetParams(CUgraphNode node, CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  return serve([&](Gpu& gpu) {
    auto& batch = actionAt<StreamValuesNode>(node);
    *parameters = {gpu.context(), static_cast<unsigned>(batch.size()), batch.data()};
  });
}

// As on a card, this does not give the bodies of a conditional node.
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return serve([&](Gpu&) {
    actionAt<ChildNode>(node);
    *child = reinterpret_cast<CUgraph>(&nodeAt(node).graphs.front());
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return serve([&](Gpu&) { nodeIn(executable, node).action = kernelOf(*kernel); });
}

CUresult cuGraphExecBatchMemOpNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch) {
  return serve([&](Gpu&) { nodeIn(executable, node).action = streamValuesOf(*batch); });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned isEnabled) {
  return serve([&](Gpu&) { nodeIn(executable, node).isEnabled = isEnabled != 0; });
}
