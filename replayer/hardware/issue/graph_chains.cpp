#include "replayer/hardware/issue/graph_chains.h"

#include <numeric>

#include "driver/qmd_subscription.h"

namespace gpurr {
namespace {

// Starting a graph takes longer than a few narrower gaps save.
constexpr size_t kShortestChain = 4;

// In the order in which the driver shows them, which is not that of the nodes.
using QmdVisitor = std::function<void(std::byte* qmd, const LaunchShape& shape)>;

Owned<CUgraphExec> upload(const Driver& driver, CUstream stream, const std::function<void()>& issue,
                          const QmdVisitor& visit) {
  CUgraph captured = nullptr;
  driver.streamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
  issue();
  driver.streamEndCapture(stream, &captured);
  const Owned<CUgraph> graph(captured, [&](CUgraph made) { driver.graphDestroy.attempt(made); });

  const QmdInterception seeing([&](std::byte* qmd) {
    const QmdLayout* layout = QmdLayout::ofLive(qmd);
    if (layout == nullptr) return;
    // The driver adds one without blocks.
    if (const LaunchShape shape = layout->decode({qmd, layout->bytes()}).shape; shape.blocks() > 0) visit(qmd, shape);
  });
  CUgraphExec instantiated = nullptr;
  driver.graphInstantiate(&instantiated, captured, 0);
  Owned<CUgraphExec> executable(instantiated, [&driver](CUgraphExec made) { driver.graphExecDestroy.attempt(made); });
  driver.graphUpload(instantiated, stream);
  driver.streamSynchronize(stream);
  return executable;
}

// By a twin of the graph that is never launched, and in which each node's grid is its number.
std::vector<size_t> orderOfQmds(const Driver& driver, Issuer& issuer, const Trace& trace, std::span<const Step> steps,
                                CUstream stream) {
  const auto issueNumbered = [&] {
    for (uint32_t node = 0; node < steps.size(); ++node) {
      Operation numbered = trace[steps[node].operation];
      auto& launch = std::get<Launch>(numbered.action);
      launch.grid.x = (node + 1) * launch.cluster.x;
      issuer.issue(numbered, stream, {});
    }
  };
  std::vector<size_t> order;
  upload(driver, stream, issueNumbered,
         [&](std::byte* /*qmd*/, const LaunchShape& shape) { order.push_back(shape.grid.x / shape.cluster.x - 1); });
  return order;
}

}  // namespace

std::vector<Chain> findChains(const Plan& plan, const Batch& batch, const std::vector<bool>& isAwaited) {
  const auto isNode = [&](size_t index) {
    const Operation& operation = plan.trace[batch.steps[index].operation];
    return operation.isGraphNode && operation.as<Launch>() != nullptr && !operation.as<Launch>()->cooperative;
  };
  // Anything between two operations is an edge, or the start of another graph.
  const auto follows = [&](size_t index) {
    const Step& step = batch.steps[index];
    const Step& before = batch.steps[index - 1];
    return isNode(index) && number(step.operation) == number(before.operation) + 1 && step.after.empty() &&
           !isAwaited[number(batch.first) + index - 1] &&
           plan.trace[step.operation].stream == plan.trace[before.operation].stream;
  };
  std::vector<Chain> chains;
  for (size_t first = 0, end = 1; first < batch.steps.size(); first = end++) {
    while (isNode(first) && end < batch.steps.size() && follows(end)) ++end;
    if (end - first >= kShortestChain) chains.push_back({first, end - first});
  }
  return chains;
}

std::optional<Owned<CUgraphExec>> uploadChain(const Driver& driver, Issuer& issuer, const Trace& trace,
                                              std::span<const Step> steps, CUstream stream,
                                              const std::function<void(size_t node, std::byte* qmd)>& edit) {
  const std::vector<size_t> order = orderOfQmds(driver, issuer, trace, steps, stream);
  std::vector<size_t> nodes(steps.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  if (!std::ranges::is_permutation(order, nodes)) return std::nullopt;

  const auto issue = [&] {
    for (const Step& step : steps) issuer.issue(trace[step.operation], stream, {});
  };
  size_t seen = 0;
  bool allMatch = true;
  Owned<CUgraphExec> executable = upload(driver, stream, issue, [&](std::byte* qmd, const LaunchShape& shape) {
    const Launch* launch = seen < order.size() ? trace[steps[order[seen]].operation].as<Launch>() : nullptr;
    allMatch = allMatch && launch != nullptr && launch->grid == shape.grid && launch->block == shape.block;
    if (allMatch) edit(order[seen++], qmd);
  });
  return allMatch && seen == order.size() ? std::optional(std::move(executable)) : std::nullopt;
}

}  // namespace gpurr
