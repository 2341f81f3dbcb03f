// Entry points: graphs of kernels, copies, fills and other graphs. A launch runs the nodes one after another.

#include <algorithm>

#include "driver/call_arguments.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

Graph& graphAt(void* handle) {
  require(handle != nullptr);
  return *static_cast<Graph*>(handle);
}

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

Node& nodeIn(CUgraphExec executable, CUgraphNode original) {
  std::deque<Node>& nodes = graphAt(executable).nodes;
  const auto found = std::ranges::find(nodes, &nodeAt(original), &Node::original);
  require(found != nodes.end());
  return *found;
}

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
  return serve([&](Gpu&) { *handle = graphAt(graph).add(makeAction(), {after, after + count}); });
}

// As on a card, each node's QMD is shown once, not in their order, and with one more that has no blocks.
void upload(Gpu& gpu, Graph& graph, const Queue& queue) {
  Bytes buffer(kLargestQmdBytes);
  bool isNew = false;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    auto* kernel = std::get_if<KernelNode>(&node->action);
    if (kernel == nullptr || !kernel->qmd.empty()) continue;
    kernel->qmd = gpu.uploadQmd(kernel->function, kernel->shape, queue, buffer);
    isNew = true;
  }
  if (isNew) gpu.uploadQmd(nullptr, {.grid = {0}}, queue, buffer);
}

void run(Gpu& gpu, const Graph& graph, Queue& queue) {
  for (const Node& node : graph.nodes) {
    if (!node.isEnabled) continue;
    std::visit(Overloaded{
                   [&](const KernelNode& kernel) {
                     gpu.launch(*kernel.function, kernel.shape, kernel.arguments, queue, kernel.qmd);
                   },
                   [&](const CUDA_MEMCPY3D& copy) { gpu.copy(copyOf(copy).value_or(Copy()), queue, false); },
                   [&](const CUDA_MEMSET_NODE_PARAMS& fill) { gpu.fill(fillOf(fill), queue); },
                   [&](const std::shared_ptr<Graph>& child) { run(gpu, *child, queue); },
               },
               node.action);
  }
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) {
  return serve([&](Gpu&) { *graph = reinterpret_cast<CUgraph>(new Graph); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return serve([&](Gpu&) { delete &graphAt(graph); });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return add(node, graph, after, count, [&] { return kernelOf(*kernel); });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return copyOf(*copy) ? add(node, graph, after, count, [&] { return *copy; }) : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext /*context*/) {
  return add(node, graph, after, count, [&] { return *fill; });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return add(node, graph, after, count, [&] { return std::make_shared<Graph>(graphAt(child)); });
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
      for (const size_t earlier : node.after) {
        if (edges < room) std::tie(from[edges], to[edges]) = std::pair(nodes[earlier].handle(), node.handle());
        if (edges < room && kinds != nullptr) kinds[edges] = {};
        ++edges;
      }
    }
    *count = from != nullptr ? std::min(room, edges) : edges;
  });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  constexpr std::array kTypes = {CU_GRAPH_NODE_TYPE_KERNEL, CU_GRAPH_NODE_TYPE_MEMCPY, CU_GRAPH_NODE_TYPE_MEMSET,
                                 CU_GRAPH_NODE_TYPE_GRAPH};
  return serve([&](Gpu&) { *type = kTypes.at(nodeAt(node).action.index()); });
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return serve([&](Gpu&) {
    auto& [function, shape, arguments, pointers, qmd] = actionAt<KernelNode>(node);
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

// A node keeps only what shapes its launch.
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute, CUkernelNodeAttrValue* value) {
  return serve([&](Gpu&) {
    const LaunchShape& shape = actionAt<KernelNode>(node).shape;
    *value = {};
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

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return serve([&](Gpu&) { *child = reinterpret_cast<CUgraph>(actionAt<std::shared_ptr<Graph>>(node).get()); });
}

// An executable graph is a copy whose nodes remember their originals.
CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return serveInContext([&](Gpu&) { *executable = reinterpret_cast<CUgraphExec>(new Graph(graphAt(graph))); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) { return cuGraphDestroy(reinterpret_cast<CUgraph>(executable)); }

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* /*result*/) {
  return serve([&](Gpu&) {
    std::deque<Node>& nodes = graphAt(executable).nodes;
    const std::deque<Node>& newer = graphAt(graph).nodes;
    require(std::ranges::equal(nodes, newer, {}, &Node::after, &Node::after), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    for (size_t index = 0; index < nodes.size(); ++index) nodes[index].action = newer[index].action;
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* kernel) {
  return serve([&](Gpu&) { nodeIn(executable, node).action = kernelOf(*kernel); });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned isEnabled) {
  return serve([&](Gpu&) { nodeIn(executable, node).isEnabled = isEnabled != 0; });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return serveInContext([&](Gpu& gpu) { upload(gpu, graphAt(executable), gpu.queueOf(stream)); });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return serveInContext([&](Gpu& gpu) {
    upload(gpu, graphAt(executable), gpu.queueOf(stream));
    run(gpu, graphAt(executable), gpu.queueOf(stream));
  });
}
