#include "replayer/hardware/issue/graph_chains.h"

#include <numeric>

#include "replayer/hardware/issue/condition_graphs.h"
#include "replayer/hardware/issue/graph_upload.h"

namespace gpurr::inline replayer {
namespace {

// Starting a graph takes longer than a few narrower gaps save.
constexpr size_t kShortestChain = 4;

// Finds which node each QMD belongs to, by uploading a twin of the graph in which each node's grid is its number.
// The twin is never launched.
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
  uploadGraph(driver, captureGraph(driver, stream, issueNumbered).get(), stream,
              [&](std::byte* /*qmd*/, const QmdFields& fields) {
                order.push_back(fields.shape.grid.x / fields.shape.cluster.x - 1);
              });
  return order;
}

}  // namespace

std::vector<Chain> findChains(const Plan& plan, const Batch& batch, const std::vector<bool>& isAwaited,
                              const LoadedCode& code) {
  const auto isNode = [&](size_t index) {
    const Operation& operation = plan.trace[batch.steps[index].operation];
    return operation.isGraphNode && operation.as<Launch>() != nullptr && !operation.as<Launch>()->cooperative &&
           !needsConditions(operation, code);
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
                                              std::span<const Step> steps, const StandInStage& standIns,
                                              CUstream stream,
                                              const std::function<void(size_t node, std::byte* qmd)>& edit) {
  const std::vector<size_t> order = orderOfQmds(driver, issuer, trace, steps, stream);
  std::vector<size_t> nodes(steps.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  if (!std::ranges::is_permutation(order, nodes)) return std::nullopt;

  const auto issue = [&] {
    for (const Step& step : steps)
      issuer.issue(trace[step.operation], stream, standIns.scriptOf(step.operation).value_or(DeviceAddress()));
  };
  size_t seen = 0;
  bool allMatch = true;
  Owned<CUgraphExec> executable = uploadGraph(
      driver, captureGraph(driver, stream, issue).get(), stream, [&](std::byte* qmd, const QmdFields& fields) {
        const LaunchShape& shape = fields.shape;
        const Launch* launch = seen < order.size() ? trace[steps[order[seen]].operation].as<Launch>() : nullptr;
        allMatch = allMatch && launch != nullptr && launch->grid == shape.grid && launch->block == shape.block;
        if (allMatch) edit(order[seen++], qmd);
      });
  return allMatch && seen == order.size() ? std::optional(std::move(executable)) : std::nullopt;
}

}  // namespace gpurr::inline replayer
