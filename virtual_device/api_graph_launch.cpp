// Entry points: executable graphs. A launch runs the nodes one after another.

#include "virtual_device/announced_call.h"
#include "virtual_device/arrays.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

// As on a card, each node's QMD is shown once, not in their order, and with one more that has no blocks.
void upload(Gpu& gpu, Graph& graph, const Queue& queue) {
  Bytes buffer(kLargestQmdBytes);
  bool isNew = false;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    for (Graph& inner : node->graphs) upload(gpu, inner, queue);
    auto* kernel = std::get_if<KernelNode>(&node->action);
    if (kernel == nullptr || !kernel->qmd.empty()) continue;
    // A first launch waits for the GPU, which one in the middle of a graph cannot do.
    if (graph.parent != nullptr) kernel->function->hasBeenLaunched = true;
    kernel->qmd = gpu.uploadQmd(kernel->function, kernel->shape, queue, buffer);
    isNew = true;
  }
  if (isNew) gpu.uploadQmd(nullptr, {.grid = {0}}, queue, buffer);
}

class GraphRun {
 public:
  GraphRun(Gpu& gpu, std::shared_ptr<Conditions> conditions) : gpu_(gpu), conditions_(std::move(conditions)) {}

  void submit(const Graph& graph, Queue& queue) const {
    for (const Node* next : graph.ordered()) {
      const Node& node = *next;
      if (!node.isEnabled) continue;
      std::visit(
          Overloaded{
              [&](const KernelNode& kernel) { gpu_.launch(kernel, queue, conditions_); },
              [&](const CUDA_MEMCPY3D& copy) { gpu_.copy(copyOf(copy, placeOfArray).value_or(Copy()), queue, false); },
              [&](const CUDA_MEMSET_NODE_PARAMS& fill) { gpu_.fill(fillOf(fill), queue); },
              [&](ChildNode) { submit(node.graphs.front(), queue); },
              [&](const AllocateNode& allocation) { allocate(allocation.range); },
              [&](FreeNode freeing) { free(freeing.address, queue); },
              [&](const StreamValuesNode& batch) { submit(batch, queue); },
              [&](const ConditionalNode& /*conditional*/) {
                gpu_.queues().submit(queue, [*this, node](const Turn& turn) { return runBodies(node, turn); });
              },
          },
          node.action);
    }
  }

 private:
  // As on a card, the address is unknown to the driver until the graph is launched.
  void allocate(const AddressRange& range) const {
    ++gpu_.graphAllocations()[range.start];
    if (gpu_.memory().spaceOf(range.start) == Space::pageable)
      gpu_.memory().map(Space::device, {range.start, roundUp(range.size, 2 * kMiB)});
  }

  void free(DeviceAddress address, Queue& queue) const {
    gpu_.queues().submit(queue, [&gpu = gpu_, address, count = gpu_.graphAllocations()[address]](const Turn& turn) {
      if (gpu.graphAllocations()[address] == count) gpu.memory().release(address);
      return turn.start;
    });
  }

  static void submit(const StreamValuesNode& batch, Queue& queue) {
    for (const CUstreamBatchMemOpParams& entry : batch) {
      const auto call = entry.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32 ? cuStreamWriteValue32 : cuStreamWaitValue32;
      const CUresult result = call(reinterpret_cast<CUstream>(&queue), entry.waitValue.address, entry.waitValue.value,
                                   entry.waitValue.flags);
      require(result == CUDA_SUCCESS, result);
    }
  }

  Nanoseconds runBodies(const Node& node, Turn turn) const {
    const auto& conditional = std::get<ConditionalNode>(node.action);
    const auto value = [&] { return conditions_->at(conditional.condition - 1); };
    if (conditional.type == CU_GRAPH_COND_TYPE_WHILE) {
      while (value() != 0) turn.start = runNow(node.graphs.front(), turn);
      return turn.start;
    }
    size_t chosen = value();
    if (conditional.type == CU_GRAPH_COND_TYPE_IF) chosen = chosen != 0 ? 0 : 1;
    return chosen < node.graphs.size() ? runNow(node.graphs[chosen], turn) : turn.start;
  }

  // Runs a body to its end, within the turn of its conditional node. Work that would wait there is a fault.
  Nanoseconds runNow(const Graph& body, Turn turn) const {
    for (const Node* node : body.ordered()) {
      Graph alone;
      alone.nodes.emplace_back(*node).after.clear();
      Queue queue;
      submit(alone, queue);
      for (const Queue::Command& command : gpu_.queues().withdraw(queue)) {
        const std::optional<Nanoseconds> end = command.action(turn);
        require(end.has_value(), CUDA_ERROR_LAUNCH_TIMEOUT);
        turn.start = end.value_or(turn.start);
      }
    }
    return turn.start;
  }

  Gpu& gpu_;
  std::shared_ptr<Conditions> conditions_;
};

}  // namespace

// An executable graph is a copy whose nodes remember their originals.
CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return serveInContext([&](Gpu&) {
    auto* copy = new Graph(graphAt(graph));
    copy->conditions = std::make_shared<Conditions>(copy->defaults.size());
    *executable = reinterpret_cast<CUgraphExec>(copy);
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) { return cuGraphDestroy(reinterpret_cast<CUgraph>(executable)); }

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* /*result*/) {
  return serve([&](Gpu&) { graphAt(executable).update(graphAt(graph)); });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  const call_callback::OfGraph parameters{executable, stream};
  const AnnouncedCall call(call_callback::kGraphUpload, &parameters);
  return serveInContext([&](Gpu& gpu) { upload(gpu, graphAt(executable), gpu.queueOf(stream)); });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  const call_callback::OfGraph parameters{executable, stream};
  const AnnouncedCall call(call_callback::kGraphLaunch, &parameters);
  return serveInContext([&](Gpu& gpu) {
    Graph& graph = graphAt(executable);
    Queue& queue = gpu.queueOf(stream);
    upload(gpu, graph, queue);
    if (!graph.defaults.empty()) {
      gpu.queues().submit(queue, [defaults = graph.defaults, conditions = graph.conditions](const Turn& turn) {
        for (size_t index = 0; index < defaults.size(); ++index)
          conditions->at(index) = defaults[index].value_or(conditions->at(index));
        return turn.start;
      });
    }
    GraphRun(gpu, graph.conditions).submit(graph, queue);
  });
}
