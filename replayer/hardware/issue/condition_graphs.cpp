#include "replayer/hardware/issue/condition_graphs.h"

#include "driver/qmd_subscription.h"
#include "replayer/hardware/issue/graph_upload.h"

namespace gpurr::inline replayer {
namespace {

constexpr size_t kMostGraphs = 1024;

uint32_t lastConditionOf(const Operation& operation) {
  const uint32_t last = numberIn(operation, kLastConditionHandle).value_or(0);
  if (last == 0 || last > kMostConditionHandles)
    throw badInput("its graph's conditions are not numbered from 1 to at most {}", kMostConditionHandles);
  return last;
}

}  // namespace

bool needsConditions(const Operation& operation, const LoadedCode& code) {
  return attributeOf(operation, kLastConditionHandle) != nullptr &&
         code.setsConditions(operation.as<Launch>()->function);
}

void ConditionGraphs::makeRoom() {
  if (byIndex_.size() > kMostGraphs) byIndex_.clear();
}

// The turns of a loop repeat one launch, so they share the graphs of a batch's positions.
const ConditionGraphs::Graph& ConditionGraphs::prepare(const Operation& operation, size_t index, const QmdEdits& edits,
                                                       CUstream stream) {
  for (auto [entry, end] = byIndex_.equal_range(index); entry != end; ++entry) {
    const Graph& graph = entry->second;
    if (graph.launch == *operation.as<Launch>() && graph.edits == edits && graph.stream == stream) return graph;
  }
  return byIndex_.emplace(index, make(operation, edits, stream))->second;
}

// The driver may have put off showing the QMD until now.
QmdOutcome ConditionGraphs::launch(const Graph& graph) const {
  QmdOutcome outcome = graph.outcome;
  const QmdInterception editing([&](std::byte* qmd) {
    const QmdLayout* layout = QmdLayout::ofLive(qmd);
    if (layout != nullptr && layout->decode({qmd, layout->bytes()}).programAddress == graph.program)
      editQmd(qmd, graph.edits, device_, outcome);
  });
  driver_.graphLaunch(graph.executable.get(), graph.stream);
  return outcome;
}

// The driver adds kernels of its own for conditional nodes. Ours is known by its code, which the graph shows when it
// is uploaded alone first.
ConditionGraphs::Graph ConditionGraphs::make(const Operation& operation, const QmdEdits& edits, CUstream stream) {
  const Owned<CUgraph> graph = captureGraph(driver_, stream, [&] { issuer_.issue(operation, stream, {}); });
  std::optional<uint64_t> program;
  uploadGraph(driver_, graph.get(), stream,
              [&](std::byte* /*qmd*/, const QmdFields& fields) { program = fields.programAddress; });

  addConditions(graph.get(), lastConditionOf(operation));
  Graph made{*operation.as<Launch>(), edits, stream, program};
  made.executable = uploadGraph(driver_, graph.get(), stream, [&](std::byte* qmd, const QmdFields& fields) {
    if (fields.programAddress == program) editQmd(qmd, edits, device_, made.outcome);
  });
  return made;
}

// Every handle must have a node. They all lie within one that is never entered, so that they take no time.
void ConditionGraphs::addConditions(CUgraph graph, uint32_t last) const {
  CUcontext context = nullptr;
  driver_.ctxGetCurrent(&context);
  const auto newHandle = [&] {
    CUgraphConditionalHandle handle = 0;
    driver_.graphCreateCondition(&handle, graph, context, 0, CU_GRAPH_COND_ASSIGN_DEFAULT);
    return handle;
  };
  const auto addIf = [&](CUgraph to, CUgraphConditionalHandle handle, CUgraphNode& latest) {
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_CONDITIONAL};
    parameters.conditional = {handle, CU_GRAPH_COND_TYPE_IF, 1, nullptr, context};
    CUgraphNode after = latest;
    driver_.graphAddNode(&latest, to, after != nullptr ? &after : nullptr, nullptr, after != nullptr ? 1 : 0,
                         &parameters);
    return parameters.conditional.phGraph_out[0];
  };
  for (uint32_t wanted = 1; wanted <= last; ++wanted) {
    if (newHandle() != wanted) throw unavailable("this driver does not give conditions their recorded handles");
  }
  CUgraphNode kernel = nullptr;
  size_t count = 1;
  driver_.graphGetNodes(graph, &kernel, &count);
  CUgraph neverEntered = addIf(graph, newHandle(), kernel);
  CUgraphNode latest = nullptr;
  for (uint32_t handle = 1; handle <= last; ++handle) addIf(neverEntered, handle, latest);
}

}  // namespace gpurr::inline replayer
