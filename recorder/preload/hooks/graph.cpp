#include "recorder/preload/graphs/graph_reader.h"
#include "recorder/preload/graphs/graph_unroller.h"
#include "recorder/preload/hooks/hooks.h"
#include "recorder/preload/hooks/work.h"
#include "recorder/preload/peers/graph_twin.h"

namespace gpurr::inline recorder::hook {
namespace {

using Executable = GraphRegistry::Executable;

GraphReader readerOf(Process& process, const Executable& executable) {
  return {process, executable.has(CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)};
}

// Forwards a call that copies `graph` into an executable one, with markers in its bodies. The markers must never be
// why it fails, so a call that fails with them is made again without.
bool succeedsWith(BodyMarkers& markers, Call& call) {
  if (markers.log() && !call.succeeds()) {
    markers.forget();
    call.forgetFailure();
  }
  call.forward();
  markers.remove();
  return call.succeeds();
}

// A description that could not be kept up to date must not be used.
template <class Change>
void change(Recorder& recorder, Call& call, CUgraphExec handle, const Change& apply) {
  if (!call.succeeds()) return;
  Process& process = recorder.process();
  try {
    const auto executable = process.graphs.at(handle);
    executable->knownOutline.reset();
    executable->lastSending = {};
    if (executable->twin) executable->twin->noteChange();
    apply(executable->graph, readerOf(process, *executable));
  } catch (const std::exception&) {
    process.graphs.remove(handle);
    throw;
  }
}

// Null stands for the whole graph.
void replace(Recorder& recorder, Call& call, CUgraphExec handle, CUgraphNode childNode, CUgraph newer) {
  Process& process = recorder.process();
  BodyMarkers markers(process.driver, process.graphs.conditionals(), newer);
  succeedsWith(markers, call);
  change(recorder, call, handle, [&](DescribedGraph& graph, const GraphReader& reader) {
    DescribedGraph& old = childNode != nullptr ? *std::get<ChildGraph>(graph.nodeAt(childNode).action) : graph;
    old.update(reader.read(newer, markers));
    if (markers.log()) process.graphs.at(handle)->log = markers.log();
    // Nodes that were disabled stay so, and a twin would not know.
    const auto executable = process.graphs.at(handle);
    if (childNode == nullptr && std::ranges::all_of(graph.nodes, &GraphNode::isEnabled))
      executable->twin = GraphTwin::of(process, *executable, newer);
  });
}

void setKernel(GraphNode& node, const GraphReader& reader, const CUDA_KERNEL_NODE_PARAMS& parameters) {
  const auto* earlier = node.as<DescribedLaunch>();
  if (earlier == nullptr) return;  // it is not recorded, whatever its parameters
  DescribedLaunch launch = reader.kernel(parameters);
  launch.takeAttributesOf(*earlier);
  node.action = std::move(launch);
}

// The graph may have faulted by now, and must then be recorded all the more.
message::TimestampSlot markEnd(const Window& window, CUstream stream) {
  try {
    return window.timestamper() != nullptr ? window.timestamper()->mark(stream) : message::TimestampSlot::none;
  } catch (const DriverError& error) {
    if (!faultIn(error)) throw;
    return message::TimestampSlot::none;
  }
}

void prepareKernels(Executable& executable, Process& process, Window& window, CUstream stream) {
  if (!window.withData()) return;
  const GraphOutline& outline = executable.outline();
  for (const KnownFunction* function : outline.functions) window.saveGlobalsOf(*function);
  if (!process.memory.isAnyWrittenFromOutside(outline.argumentWords())) return;
  for (const DescribedLaunch* launch : outline.launches) prepareFor(*launch, process, window, stream);
}

void record(Executable& own, GraphMemory& memory, Process& process, Call& call, const Work& work) {
  Window& window = *work.window();
  const Outbox& outbox = window.outbox();
  Executable* twin = own.twin ? own.twin->prepare(own, window.exchanges()) : nullptr;
  if (own.twin && twin == nullptr) own.twin->countCollectives();
  Executable& executable = twin != nullptr ? *twin : own;
  prepareKernels(executable, process, window, work.stream());
  GraphCopies copies(executable.outline(), memory, process, window, work.stream());

  const Serial stream = work.streamSerial();
  message::Issue issue;
  message::TimestampSlot end = message::TimestampSlot::none;
  const auto launch = [&] {
    if (twin != nullptr) call.answer(process.driver.graphLaunch.attempt(own.twin->handle(), work.stream()));
    if (!call.mayHaveLaunched()) return false;
    issue = issuedNow(stream);
    end = markEnd(window, work.stream());
    return true;
  };
  std::optional<DescribedGraph> withBodies;
  if (executable.log) {
    try {
      withBodies =
          withBodiesAsRun(executable.graph, executable.log->watch(work.stream(), process.waiter.patience(), launch));
    } catch (const DriverError& error) {
      if (faultIn(error)) outbox.lose(Harm::work, "a fault hides which bodies of a graph's conditional nodes ran");
      throw;
    }
  } else {
    launch();
  }
  if (!call.mayHaveLaunched()) return;
  const Nanoseconds waited = hostNow() - issue.time;
  const DescribedGraph& asRun = withBodies ? *withBodies : executable.graph;

  const GraphOutline& outline = executable.outline();
  const bool sendsTheSame = outline.isPlain && !own.twin && !copies.involveHost();
  const SentGraphs::Nodes nodes =
      sendsTheSame ? window.sentGraphs().choose(own.lastSending, issue,
                                                outline.launches.size() + outline.otherNodes.size(), outbox.channel())
                   : SentGraphs::Nodes::follow;
  memory.begin(&outbox);
  outbox.send(message::GraphBegan{issue, executable.serial, nodes});
  GraphUnroller unroller(process, window, copies, issue,
                         twin != nullptr ? own.twin->beginLaunch() : GraphTwin::Serials());
  if (nodes != SentGraphs::Nodes::asKept) {
    copies.expect(asRun);
    unroller.unroll(asRun);
  }
  outbox.send(message::GraphEnded{issue.thread, end});
  if (withBodies) outbox.send(message::Paused{waited});
  memory.end(&outbox);
  copies.takeHostSides();
  if (twin != nullptr) own.twin->endLaunch(work.stream());

  static std::atomic<bool> hasTold = false;
  if (unroller.programmaticEdgesMadePlain() > 0 && !hasTold.exchange(true)) {
    outbox.send(
        message::Notice{"a graph has programmatic edges where it forks or joins; those are recorded as plain edges"});
  }
}

// Later windows need to know the graph's memory, whether or not this launch is recorded.
void recordOrTrack(Executable& executable, Process& process, Call& call, const Work& work) {
  GraphMemory memory(process, executable);
  const auto track = [&] {
    if (!call.succeeds()) return;
    memory.begin(nullptr);
    memory.end(nullptr);
  };
  try {
    if (work.window() != nullptr) record(executable, memory, process, call, work);
  } catch (const std::exception&) {
    track();
    throw;
  }
  track();
}

}  // namespace

void addGraphNode(Recorder& recorder, Call& call, const CUgraphNode* node, CUgraph graph, const CUgraphNode* /*after*/,
                  size_t /*count*/, const CUgraphNodeParams* parameters) {
  if (!call.succeeds() || parameters->type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return;
  Process& process = recorder.process();
  const CUDA_CONDITIONAL_NODE_PARAMS& made = parameters->conditional;
  process.graphs.conditionals().add(graph, *node,
                                    {made.handle,
                                     made.ctx != nullptr ? made.ctx : process.currentContext(),
                                     {made.phGraph_out, made.phGraph_out + made.size}});
}

void addGraphNodeWithEdges(Recorder& recorder, Call& call, const CUgraphNode* node, CUgraph graph,
                           const CUgraphNode* after, const CUgraphEdgeData* /*edges*/, size_t count,
                           const CUgraphNodeParams* parameters) {
  addGraphNode(recorder, call, node, graph, after, count, parameters);
}

void destroyGraphNode(Recorder& recorder, Call& call, CUgraphNode node) {
  if (call.succeeds()) recorder.process().graphs.conditionals().removeNode(node);
}

// Before the driver can hand out the same handles again.
void destroyGraph(Recorder& recorder, Call& /*call*/, CUgraph graph) {
  recorder.process().graphs.conditionals().removeGraph(graph);
}

void instantiateGraph(Recorder& recorder, Call& call, const CUgraphExec* handle, CUgraph graph) {
  instantiateWithFlags(recorder, call, handle, graph, 0);
}

void instantiateWithParameters(Recorder& recorder, Call& call, const CUgraphExec* handle, CUgraph graph,
                               const CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  if (parameters != nullptr) instantiateWithFlags(recorder, call, handle, graph, parameters->flags);
}

// cuGraphExecGetFlags cannot tell them later: it leaves out the one for node priorities.
void instantiateWithFlags(Recorder& recorder, Call& call, const CUgraphExec* handle, CUgraph graph, cuuint64_t flags) {
  Process& process = recorder.process();
  BodyMarkers markers(process.driver, process.graphs.conditionals(), graph);
  if (!succeedsWith(markers, call)) return;
  Executable executable{.flags = flags, .log = markers.log()};
  // Any later kernel may launch it, and the host would not know.
  if (executable.has(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH))
    process.outbox.lose(Harm::state, "graphs that kernels can launch are not recorded");
  executable.graph = readerOf(process, executable).read(graph, markers);
  executable.twin = GraphTwin::of(process, executable, graph);
  process.graphs.add(*handle, std::move(executable));
}

void destroyExecutable(Recorder& recorder, Call& /*call*/, CUgraphExec executable) {
  recorder.process().graphs.remove(executable);
}

void updateGraph(Recorder& recorder, Call& call, CUgraphExec executable, CUgraph newer) {
  replace(recorder, call, executable, nullptr, newer);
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

void setStreamValuesNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                         const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch) {
  change(recorder, call, executable,
         [&](DescribedGraph& graph, const GraphReader&) { graph.nodeAt(node).action = streamValuesOf(*batch); });
}

void setChildNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, CUgraph child) {
  replace(recorder, call, executable, node, child);
}

void enableNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, unsigned isEnabled) {
  change(recorder, call, executable,
         [&](DescribedGraph& graph, const GraphReader&) { graph.nodeAt(node).isEnabled = isEnabled != 0; });
}

// The newer structs begin as the older ones do.
void setAnyNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                const CUgraphNodeParams* any) {
  if (any == nullptr) return;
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
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return setStreamValuesNode(recorder, call, executable, node,
                                 reinterpret_cast<const CUDA_BATCH_MEM_OP_NODE_PARAMS*>(&any->memOp));
    case CU_GRAPH_NODE_TYPE_HOST: return;
    default:
      return change(recorder, call, executable, [&](DescribedGraph& graph, const GraphReader&) {
        if (graph.nodeAt(node).as<GraphNode::Unsupported>() == nullptr)
          throw unavailable("changes to graph nodes of type {} are not recorded", static_cast<int>(any->type));
      });
  }
}

// An upload shows the QMDs of every node. Passing it through a hook keeps them from counting as missed launches.
void uploadGraph(Recorder& /*recorder*/, Call& call) { call.forward(); }

void launchGraph(Recorder& recorder, Call& call, CUgraphExec handle, CUstream given) {
  Process& process = recorder.process();
  CUstream stream = call.stream(given);
  if (process.streams.isCapturing(stream)) return;
  const auto executable = process.graphs.find(handle);
  if (!executable) {
    if (const Work work(recorder, call, stream); work.window() != nullptr && call.succeeds())
      throw unavailable("the graph could not be read when it was instantiated or updated");
    return;
  }
  const uint64_t kernels = executable->outline().launches.size();
  recorder.schedule().launchesWillRun(kernels);
  {
    const Work work(recorder, call, stream);
    if (work.window() != nullptr || executable->outline().hasMemory) recordOrTrack(*executable, process, call, work);
    if (work.window() == nullptr && executable->twin) executable->twin->countCollectives();
  }
  if (call.succeeds()) recorder.schedule().launchesRan(kernels);
}

}  // namespace gpurr::inline recorder::hook
