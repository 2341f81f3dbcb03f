#include "recorder/preload/graphs/graph_copies.h"
#include "recorder/preload/graphs/graph_unroller.h"
#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/work.h"

namespace gpurr::hook {
namespace {

GraphReader readerOf(Process& process) { return {process.driver, process.code, process.currentContext()}; }

// A description that could not be kept up to date must not be used.
template <class Change>
void change(Recorder& recorder, Call& call, CUgraphExec handle, const Change& apply) {
  if (!call.succeeds()) return;
  Process& process = recorder.process();
  try {
    apply(process.graphs.at(handle)->graph, readerOf(process));
  } catch (const std::exception&) {
    process.graphs.remove(handle);
    throw;
  }
}

void setKernel(GraphNode& node, const GraphReader& reader, const CUDA_KERNEL_NODE_PARAMS& parameters) {
  DescribedLaunch launch = reader.kernel(parameters);
  if (const auto* earlier = std::get_if<DescribedLaunch>(&node.action)) launch.takeAttributesOf(*earlier);
  node.action = std::move(launch);
}

void setChild(GraphNode& node, const GraphReader& reader, CUgraph child) {
  std::get<std::shared_ptr<DescribedGraph>>(node.action)->update(reader.read(child));
}

void record(const GraphRegistry::Executable& executable, Process& process, Call& call, const Work& work) {
  Window& window = *work.window();
  forEachKernel(executable.graph,
                [&](const DescribedLaunch& launch) { prepareFor(launch, process, window, work.stream()); });
  const OverwrittenUploads overwritten(executable.graph, process.driver, window.outbox(), work.stream());
  if (!call.succeeds()) return;

  const message::Issue issue = issuedNow(work.streamSerial());
  const message::StampSlot end =
      window.stamper() != nullptr ? window.stamper()->mark(work.stream()) : message::StampSlot::none;
  window.outbox().send(message::GraphBegan{issue, executable.serial});
  std::vector<HostSide> hostSides = GraphUnroller(process, window.outbox(), issue).unroll(executable.graph);
  window.outbox().send(message::GraphEnded{issue.thread, end});
  overwritten.giveTo(hostSides);
  for (const HostSide& hostSide : hostSides) hostSide.takeInStreamOrder(process.driver, work.stream());
}

}  // namespace

void instantiateGraph(Recorder& recorder, Call& call, const CUgraphExec* executable, CUgraph graph) {
  if (!call.succeeds()) return;
  Process& process = recorder.process();
  process.graphs.add(*executable, readerOf(process).read(graph));
}

void destroyGraph(Recorder& recorder, Call& /*call*/, CUgraphExec executable) {
  recorder.process().graphs.remove(executable);
}

void updateGraph(Recorder& recorder, Call& call, CUgraphExec executable, CUgraph newer) {
  change(recorder, call, executable,
         [&](DescribedGraph& graph, const GraphReader& reader) { graph.update(reader.read(newer)); });
}

void setKernelNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                   const CUDA_KERNEL_NODE_PARAMS* parameters) {
  change(recorder, call, executable, [&](DescribedGraph& graph, const GraphReader& reader) {
    // The first version of the struct ends before the kernel, which counts only where there is no function.
    CUDA_KERNEL_NODE_PARAMS whole{};
    std::memcpy(&whole, parameters, parameters->func != nullptr ? sizeof(CUDA_KERNEL_NODE_PARAMS_v1) : sizeof whole);
    setKernel(graph.nodeAt(node), reader, whole);
  });
}

void setCopyNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* copy) {
  change(recorder, call, executable,
         [&](DescribedGraph& graph, const GraphReader& reader) { graph.nodeAt(node).action = reader.copy(*copy); });
}

void setFillNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                 const CUDA_MEMSET_NODE_PARAMS* fill) {
  change(recorder, call, executable,
         [&](DescribedGraph& graph, const GraphReader&) { graph.nodeAt(node).action = fillOf(*fill); });
}

void setEventNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, CUevent event) {
  change(recorder, call, executable, [&](DescribedGraph& graph, const GraphReader&) {
    std::get<GraphNode::Event>(graph.nodeAt(node).action).event = event;
  });
}

void setChildNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, CUgraph child) {
  change(recorder, call, executable,
         [&](DescribedGraph& graph, const GraphReader& reader) { setChild(graph.nodeAt(node), reader, child); });
}

void enableNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, unsigned isEnabled) {
  change(recorder, call, executable,
         [&](DescribedGraph& graph, const GraphReader&) { graph.nodeAt(node).isEnabled = isEnabled != 0; });
}

// The newer structs begin as the older ones do.
void setAnyNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                const CUgraphNodeParams* any) {
  if (!call.succeeds()) return;
  switch (any->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return setKernelNode(recorder, call, executable, node,
                           reinterpret_cast<const CUDA_KERNEL_NODE_PARAMS*>(&any->kernel));
    case CU_GRAPH_NODE_TYPE_MEMCPY: return setCopyNode(recorder, call, executable, node, &any->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return setFillNode(recorder, call, executable, node,
                         reinterpret_cast<const CUDA_MEMSET_NODE_PARAMS*>(&any->memset));
    case CU_GRAPH_NODE_TYPE_GRAPH: return setChildNode(recorder, call, executable, node, any->graph.graph);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD: return setEventNode(recorder, call, executable, node, any->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return setEventNode(recorder, call, executable, node, any->eventWait.event);
    default: return;  // the others do nothing in a trace, or have marked it already
  }
}

// An upload shows the QMDs of every node, which must be let go.
void uploadGraph(Recorder& /*recorder*/, Call& call) { call.forward(); }

void launchGraph(Recorder& recorder, Call& call, CUgraphExec handle, CUstream given) {
  Process& process = recorder.process();
  CUstream stream = call.stream(given);
  if (process.streams.isCapturing(stream)) return;
  const auto executable = process.graphs.find(handle);
  uint64_t kernels = 0;
  if (executable) forEachKernel(executable->graph, [&](const DescribedLaunch& /*launch*/) { ++kernels; });
  recorder.schedule().launchesWillRun(kernels);
  if (const Work work(recorder, call, stream); work.window() != nullptr)
    record(*process.graphs.at(handle), process, call, work);
  if (call.succeeds()) recorder.schedule().launchesRan(kernels);
}

}  // namespace gpurr::hook
