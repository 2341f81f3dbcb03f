// Scenarios of the rarer kinds of graph node and edge.

#include <cudaProfiler.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>

#include "tests/programs/graph_building.h"
#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

void finish(CUstream stream, CUdeviceptr data) {
  check(cuStreamSynchronize(stream));
  Harness::print(data);
}

// One graph has a temporary and then, at the same address, memory that it keeps; another frees that. The first launch
// comes before the profiler's window.
void graphMemory(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  CUstream stream = Harness::createStream();
  CUdeviceptr kept = 0;
  CUgraph keeping = capture(stream, [&] {
    CUdeviceptr temporary = 0;
    check(cuMemAllocAsync(&temporary, 2 * Harness::kBytes, stream));
    check(cuMemsetD32Async(temporary, 7, size_t{2} * Harness::kCount, stream));
    cuda.mix(temporary + Harness::kBytes, data, 1, {.stream = stream});
    check(cuMemcpyAsync(data, temporary + Harness::kBytes, Harness::kBytes, stream));
    check(cuMemFreeAsync(temporary, stream));
    check(cuMemAllocAsync(&kept, Harness::kBytes, stream));
    check(cuMemcpyAsync(kept, data, Harness::kBytes, stream));
    cuda.mix(kept, data, 2, {.stream = stream});
  });
  CUgraph freeing = capture(stream, [&] {
    cuda.mix(data, kept, 3, {.stream = stream});
    check(cuMemFreeAsync(kept, stream));
  });
  CUgraphExec keep = instantiate(keeping, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
  CUgraphExec free = instantiate(freeing);
  check(cuGraphLaunch(keep, stream));

  check(cuProfilerStart());
  cuda.mix(data, kept, 4, {.stream = stream});
  for (CUgraphExec executable : {keep, free, keep}) check(cuGraphLaunch(executable, stream));
  finish(stream, data);
  check(cuProfilerStop());
}

// Adds nodes to a graph, each after the last.
class Chain {
 public:
  Chain(const Harness& cuda, CUgraph graph, CUdeviceptr data) : cuda_(cuda), graph_(graph), data_(data) {}

  CUgraphNode mix(uint32_t salt) {
    last_ = {MixNode(cuda_, data_, data_, salt).addTo(graph_, last_)};
    return last_.front();
  }

  void fill(CUdeviceptr cell, uint32_t value) {
    const CUDA_MEMSET_NODE_PARAMS parameters{cell, 0, value, 4, 1, 1};
    CUgraphNode node = nullptr;
    check(cuGraphAddMemsetNode(&node, graph_, last_.data(), last_.size(), &parameters, cuda_.context()));
    last_ = {node};
  }

  void steer(CUgraphConditionalHandle condition, CUdeviceptr cell) {
    std::array<void*, 2> arguments = {&condition, &cell};
    const CUDA_KERNEL_NODE_PARAMS parameters{resourceKernel("steer"), 1, 1, 1, 1, 1, 1, 0, arguments.data()};
    CUgraphNode node = nullptr;
    check(cuGraphAddKernelNode(&node, graph_, last_.data(), last_.size(), &parameters));
    last_ = {node};
  }

  enum Type : uint8_t { ifElse = 0, loop = 1, choice = 2 };
  struct Conditional {
    CUgraphConditionalHandle condition = 0;
    std::vector<Chain> bodies;
  };
  // A kernel sets the condition from the cell first.
  Conditional conditional(Type type, unsigned bodies, CUdeviceptr cell) {
    Conditional made;
    check(cuGraphConditionalHandleCreate(&made.condition, graph_, cuda_.context(), 0, CU_GRAPH_COND_ASSIGN_DEFAULT));
    steer(made.condition, cell);
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_CONDITIONAL};
    parameters.conditional = {made.condition, static_cast<CUgraphConditionalNodeType>(type), bodies, nullptr,
                              cuda_.context()};
    CUgraphNode node = nullptr;
    check(callByName("cuGraphAddNode_v2", &node, graph_, last_.data(), nullptr, last_.size(), &parameters));
    last_ = {node};
    for (unsigned body = 0; body < bodies; ++body)
      made.bodies.emplace_back(cuda_, parameters.conditional.phGraph_out[body], data_);
    return made;
  }

  CUgraph graph() const { return graph_; }

 private:
  const Harness& cuda_;
  CUgraph graph_;
  CUdeviceptr data_;
  std::vector<CUgraphNode> last_;
};

struct Decisions {
  CUgraph graph = nullptr;
  CUgraph outerBody = nullptr;
  CUgraphNode innermost = nullptr;
};

// Its salts, from `base` on: for each of cell 0's turns, 1 twice and 2; then 10 if cell 1 is set and else 11; then 20
// plus cell 2, if that is at most 2; then 30 if cell 3 is set.
Decisions buildDecisions(const Harness& cuda, CUdeviceptr data, CUdeviceptr cells, uint32_t base) {
  const auto cell = [&](size_t index) { return cells + index * sizeof(uint32_t); };
  Chain top(cuda, emptyGraph(), data);
  Chain::Conditional outer = top.conditional(Chain::loop, 1, cell(0));
  outer.bodies[0].fill(cell(4), 2);
  Chain::Conditional inner = outer.bodies[0].conditional(Chain::loop, 1, cell(4));
  CUgraphNode innermost = inner.bodies[0].mix(base + 1);
  inner.bodies[0].steer(inner.condition, cell(4));
  outer.bodies[0].mix(base + 2);
  outer.bodies[0].steer(outer.condition, cell(0));

  const auto branch = [&](Chain::Type type, unsigned bodies, size_t index) {
    uint32_t salt = base + 10 * static_cast<uint32_t>(index);
    Chain::Conditional made = top.conditional(type, bodies, cell(index));
    for (Chain& body : made.bodies) body.mix(salt++);
  };
  branch(Chain::ifElse, 2, 1);
  branch(Chain::choice, 3, 2);
  branch(Chain::ifElse, 1, 3);
  return {top.graph(), outer.bodies[0].graph(), innermost};
}

void conditionals(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr cells = Harness::upload(2);
  CUstream stream = Harness::createStream();
  const Decisions first = buildDecisions(cuda, data, cells, 0);
  CUgraphExec executable = instantiate(first.graph);
  size_t nodes = 0;
  check(cuGraphGetNodes(first.outerBody, nullptr, &nodes));
  std::printf("%zu nodes\n", nodes);
  const auto launch = [&](std::array<uint32_t, 4> values) {
    check(cuMemcpyHtoDAsync(cells, values.data(), sizeof values, stream));
    check(cuGraphLaunch(executable, stream));
  };
  launch({3, 1, 1, 1});

  check(cuProfilerStart());
  launch({2, 1, 2, 0});
  launch({0, 0, 3, 1});
  check(cuGraphExecKernelNodeSetParams(executable, first.innermost, MixNode(cuda, data, data, 5).parameters()));
  launch({1, 0, 0, 0});
  const Decisions second = buildDecisions(cuda, data, cells, 100);
  CUgraphExecUpdateResultInfo result{};
  check(cuGraphExecUpdate(executable, second.graph, &result));
  check(cuGraphDestroy(second.graph));
  check(cuGraphDestroy(first.graph));
  launch({1, 1, 1, 1});
  finish(stream, data);
  check(cuProfilerStop());
}

// More turns than a batch of a replay has steps.
void longLoop(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr cell = Harness::upload(2);
  Chain top(cuda, emptyGraph(), data);
  top.fill(cell, 300);
  Chain::Conditional loop = top.conditional(Chain::loop, 1, cell);
  loop.bodies[0].mix(1);
  loop.bodies[0].steer(loop.condition, cell);
  check(cuGraphLaunch(instantiate(top.graph()), nullptr));
  Harness::print(data);
}

// The graph cannot end until its launch has returned.
void conditionalAfterHost(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr cells = Harness::allocate();
  check(cuMemsetD32(cells, 1, Harness::kCount));
  CUgraphExec executable = instantiate(buildDecisions(cuda, data, cells, 0).graph);
  check(cuGraphLaunch(executable, nullptr));
  uint32_t* flag = Harness::allocatePinned();
  *flag = 0;
  check(cuStreamWaitValue32(nullptr, reinterpret_cast<CUdeviceptr>(flag), 1, CU_STREAM_WAIT_VALUE_EQ));
  for (int turn = 0; turn < 2; ++turn) check(cuGraphLaunch(executable, nullptr));
  *flag = 1;
  Harness::print(data);
}

// The update makes its two branches in the other order. The left one stays disabled, and the right one is then changed
// by its old handle.
void reorderedUpdate(const Harness& cuda) {
  const CUdeviceptr left = Harness::upload(1);
  const CUdeviceptr right = Harness::upload(2);
  CUgraph graph = emptyGraph();
  CUgraphNode first = MixNode(cuda, left, left, 1).addTo(graph, {});
  CUgraphNode second = MixNode(cuda, right, right, 2).addTo(graph, {});
  MixNode(cuda, left, right, 3).addTo(graph, {first, second});
  CUgraphExec executable = instantiate(graph);
  check(cuGraphNodeSetEnabled(executable, first, 0));

  CUgraph newer = emptyGraph();
  CUgraphNode newSecond = MixNode(cuda, right, right, 12).addTo(newer, {});
  MixNode(cuda, left, right, 13).addTo(newer, {MixNode(cuda, left, left, 11).addTo(newer, {}), newSecond});
  CUgraphExecUpdateResultInfo result{};
  check(cuGraphExecUpdate(executable, newer, &result));
  check(cuGraphLaunch(executable, nullptr));
  check(cuGraphExecKernelNodeSetParams(executable, second, MixNode(cuda, right, right, 22).parameters()));
  check(cuGraphLaunch(executable, nullptr));
  Harness::print(left);
}

// A chain of five kernels that share no memory, of which the third starts early, and a sixth that waits only for the
// fifth to start. Launched with the nodes' priorities, and then without.
void edgesAndAttributes(const Harness& cuda) {
  CUgraph graph = emptyGraph();
  std::vector<CUgraphNode> nodes;
  CUdeviceptr data = 0;
  for (uint32_t salt = 1; salt <= 6; ++salt) {
    data = Harness::upload(salt);
    const MixNode mix(cuda, data, data, salt);
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_KERNEL};
    std::memcpy(&parameters.kernel, mix.parameters(), sizeof *mix.parameters());
    CUgraphEdgeData edge{};
    if (salt == 3) edge = {CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    if (salt == 6) edge = {CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER};
    const size_t count = nodes.empty() ? 0 : 1;
    CUgraphNode node = nullptr;
    check(callByName("cuGraphAddNode_v2", &node, graph, nodes.empty() ? nullptr : &nodes.back(),
                     nodes.empty() ? nullptr : &edge, count, &parameters));
    nodes.push_back(node);
  }
  CUkernelNodeAttrValue value{};
  value.priority = -2;
  check(cuGraphKernelNodeSetAttribute(nodes[0], CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
  value.memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE;
  check(cuGraphKernelNodeSetAttribute(nodes[3], CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, &value));
  value.accessPolicyWindow = {reinterpret_cast<void*>(data), Harness::kBytes, 1, CU_ACCESS_PROPERTY_PERSISTING};
  check(cuGraphKernelNodeSetAttribute(nodes[5], CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value));
  check(cuGraphLaunch(instantiate(graph, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY), nullptr));
  check(cuGraphLaunch(instantiate(graph), nullptr));
  Harness::print(data);
}

// A node writes a value and waits for it, and a kernel reads it. The second launch has another value.
void valueNodes(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr values = Harness::upload(2);
  std::array<CUstreamBatchMemOpParams, 2> batch{};
  batch[0].writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, values, {5}};
  batch[1].waitValue = {CU_STREAM_MEM_OP_WAIT_VALUE_32, values, {5}, CU_STREAM_WAIT_VALUE_GEQ};
  const CUDA_BATCH_MEM_OP_NODE_PARAMS parameters{cuda.context(), 2, batch.data()};
  CUgraph graph = emptyGraph();
  CUgraphNode node = nullptr;
  check(cuGraphAddBatchMemOpNode(&node, graph, nullptr, 0, &parameters));
  MixNode(cuda, data, values, 1).addTo(graph, {node});
  CUgraphExec executable = instantiate(graph);
  check(cuGraphLaunch(executable, nullptr));
  batch[0].writeValue.value = 9;
  check(cuGraphExecBatchMemOpNodeSetParams(executable, node, &parameters));
  check(cuGraphLaunch(executable, nullptr));
  Harness::print(data);
}

// One pinned buffer carries a result from one buffer to another, and then the final result.
void downloadsTwice(const Harness& cuda) {
  CUstream stream = Harness::createStream();
  uint32_t* host = Harness::allocatePinned();
  const CUdeviceptr first = Harness::upload(1);
  const CUdeviceptr second = Harness::upload(2);
  CUgraph graph = capture(stream, [&] {
    cuda.mix(first, first, 1, {.stream = stream});
    check(cuMemcpyDtoHAsync(host, first, Harness::kBytes, stream));
    check(cuMemcpyHtoDAsync(second, host, Harness::kBytes, stream));
    cuda.mix(second, second, 2, {.stream = stream});
    check(cuMemcpyDtoHAsync(host, second, Harness::kBytes, stream));
  });
  check(cuGraphLaunch(instantiate(graph), stream));
  check(cuStreamSynchronize(stream));
  std::printf("%08x\n", std::reduce(host, host + Harness::kCount));
}

void controlledByKernels(const Harness& cuda, bool isLaunched) {
  const CUdeviceptr data = Harness::upload(1);
  CUgraph graph = emptyGraph();
  CUgraphNode node = MixNode(cuda, data, data, 1).addTo(graph, {});
  CUkernelNodeAttrValue value{};
  value.deviceUpdatableKernelNode.deviceUpdatable = 1;
  if (!isLaunched) check(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value));
  check(cuGraphLaunch(instantiate(graph, isLaunched ? CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH : 0), nullptr));
  Harness::print(data);
}

}  // namespace

Scenarios graphNodeScenarios() {
  return {{"graph-memory", graphMemory},
          {"conditionals", conditionals},
          {"long-loop", longLoop},
          {"conditional-after-host", conditionalAfterHost},
          {"reordered-update", reorderedUpdate},
          {"edges-and-attributes", edgesAndAttributes},
          {"value-nodes", valueNodes},
          {"downloads-twice", downloadsTwice},
          {"device-launched", [](const Harness& cuda) { controlledByKernels(cuda, true); }},
          {"device-updatable", [](const Harness& cuda) { controlledByKernels(cuda, false); }}};
}

}  // namespace gpurr::test
