#include "replayer/simulator/run_times.h"

#include <numeric>

#include "replayer/simulator/bottleneck.h"
#include "traces/model/recorded_times.h"

namespace gpurr::sim {
namespace {

using Stay = RunTimes::Stay;

// How far off the mean start is that a recording estimates on an idle GPU.
constexpr SimTime kDoubtOfLaunch = 300;
constexpr SimTime kDoubtOfGraph = 4000;
// A recording has one time for each launch, taken in another process than any replay.
constexpr double kDoubtOfOneTime = 0.04;
// A first launch that is longer than the second by more than this did other work.
constexpr SimTime kLongestUpload = 100'000;
// An H100 takes about 145 us to come back from another process.
constexpr SimTime kShortestInterruption = 100'000;
constexpr double kFarLonger = 4;
// From the end of one node to the end of the next, if that does nearly nothing.
constexpr SimTime kShortestNode = 1500;

SimTime roughTimeOfNode(const Operation& node, const Trace& trace, const Partition& partition, double bytesInReach,
                        const Constants& constants) {
  const Grid grid = gridOfWork(node, trace);
  const std::optional<Footprint> footprint = footprintOf(grid, partition);
  return footprint ? roughTimeOf(grid, *footprint, bytesInReach, constants) : bytesInReach / constants.memoryRate;
}

// A recording has ends only. Work that found the GPU idle has a start that is estimated from its call.
class EstimatedStarts {
 public:
  EstimatedStarts(const Run& run, const Trace& trace, const Constants& constants)
      : trace_(trace), constants_(constants), idleBefore_(trace.operations.size()) {
    if (run.info.origin != RunOrigin::recording) return;
    const Repetition& times = *run.typical();
    SimTime idleSince = -constants.graphLead - kDoubtOfGraph;
    trace.forEachOperation([&](OperationId id, const Operation& /*operation*/) {
      const std::optional<Interval> interval = times[id];
      if (!interval) return;
      idleBefore_[number(id)] =
          static_cast<float>(std::max(0.0, asSimTime(interval->start - kGapBeforeKernel) - idleSince));
      idleSince = std::max(idleSince, asSimTime(interval->end));
    });
  }

  // How much sooner than estimated it began.
  SimTime leadOf(OperationId id) const { return atMost(id, constants_.launchLead, constants_.graphLead); }
  SimTime doubtOf(OperationId id) const { return atMost(id, kDoubtOfLaunch, kDoubtOfGraph); }

 private:
  SimTime atMost(OperationId id, SimTime forLaunch, SimTime forGraph) const {
    return std::min<SimTime>(idleBefore_[number(id)], trace_[id].as<GraphLaunch>() != nullptr ? forGraph : forLaunch);
  }

  const Trace& trace_;
  const Constants& constants_;
  std::vector<float> idleBefore_;  // by operation
};

struct LaunchedGraph {
  std::vector<OperationId> nodes;
  SimTime time = 0;
};

// Those whose nodes have no times of their own.
std::map<OperationId, LaunchedGraph> graphsTimedAsWholes(const RunTimes& times, const Run& run, const Trace& trace,
                                                         const EstimatedStarts& starts) {
  std::map<uint32_t, OperationId> latestOfThread;
  std::map<OperationId, LaunchedGraph> graphs;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.as<GraphLaunch>() != nullptr) latestOfThread[operation.thread] = id;
    if (!operation.isGraphNode || !operation.isWork() || times.byOperation[number(id)] > 0) return;
    const auto launch = latestOfThread.find(operation.thread);
    if (launch != latestOfThread.end() && (*run.typical())[launch->second]) graphs[launch->second].nodes.push_back(id);
  });
  for (auto& [launch, graph] : graphs) {
    graph.time = asSimTime(run.durationOf(launch).value());
    if (run.info.origin == RunOrigin::recording) graph.time += asSimTime(kGapBeforeKernel) + starts.leadOf(launch);
  }
  return graphs;
}

// A graph's first launch also uploads it, which its second launch does not.
void removeUploads(std::map<OperationId, LaunchedGraph>& graphs, const Trace& trace) {
  std::map<uint32_t, std::vector<LaunchedGraph*>> launchesOf;
  for (auto& [launch, graph] : graphs) launchesOf[trace[launch].as<GraphLaunch>()->graph].push_back(&graph);
  for (const auto& [id, launches] : launchesOf) {
    if (launches.size() < 2 || launches[0]->nodes.size() != launches[1]->nodes.size()) continue;
    if (launches[0]->time <= launches[1]->time + kLongestUpload)
      launches[0]->time = std::min(launches[0]->time, launches[1]->time);
  }
}

// A recording times a graph only as a whole. Each node gets the time of an empty one, and of the rest by its size.
// Time that the sizes cannot explain was spent computing, so it is shared by waves alone.
void shareOutGraphs(RunTimes& times, const Run& run, const Trace& trace, const EstimatedStarts& starts,
                    std::span<const float> bytesInReach, const Constants& constants) {
  std::map<OperationId, LaunchedGraph> graphs = graphsTimedAsWholes(times, run, trace, starts);
  if (run.info.origin == RunOrigin::recording) removeUploads(graphs, trace);
  const Partition whole = Partition::whole(trace.device.topology);
  for (auto& [launch, graph] : graphs) {
    auto& [nodes, time] = graph;
    std::vector<SimTime> sizes;
    std::vector<SimTime> waves;
    for (const OperationId node : nodes) {
      sizes.push_back(1 + roughTimeOfNode(trace[node], trace, whole, bytesInReach[number(node)], constants));
      waves.push_back(1 + roughTimeOfNode(trace[node], trace, whole, 0, constants));
    }
    const SimTime allSizes = std::reduce(sizes.begin(), sizes.end());
    const SimTime allWaves = std::reduce(waves.begin(), waves.end());
    const auto count = static_cast<double>(nodes.size());
    const SimTime least = std::min(kShortestNode, time / count);
    const SimTime explained = std::min(allSizes, time - least * count);
    const SimTime surplus = time - least * count - explained;
    for (size_t index = 0; index < nodes.size(); ++index) {
      times.byOperation[number(nodes[index])] =
          least + explained * sizes[index] / allSizes + surplus * waves[index] / allWaves;
      times.doubts[number(nodes[index])] = static_cast<float>(starts.doubtOf(launch) / count);
    }
    times.guessedGraphs.push_back(std::move(nodes));
  }
}

// A copy's time may include a wait for its engine, which a simulation adds again.
void removeWaitsForEngine(RunTimes& times, std::vector<Stay>& copies) {
  std::ranges::stable_sort(copies, {}, &Stay::start);
  SimTime freeAt = std::numeric_limits<SimTime>::lowest();
  for (const Stay& copy : copies) {
    if (copy.end <= freeAt) {
      times.overtakingCopies.insert(copy.operation);
      continue;
    }
    if (copy.start < freeAt) times.byOperation[number(copy.operation)] = copy.end - freeAt;
    freeAt = copy.end;
  }
}

std::vector<std::vector<Stay>> overlapsAmong(std::vector<Stay>& kernels) {
  std::ranges::stable_sort(kernels, {}, &Stay::start);
  std::vector<std::vector<Stay>> groups;
  for (auto first = kernels.begin(); first != kernels.end();) {
    auto next = first + 1;
    for (SimTime end = first->end; next != kernels.end() && next->start < end; ++next) end = std::max(end, next->end);
    if (next - first > 1) groups.emplace_back(first, next);
    first = next;
  }
  return groups;
}

// A recording has one time for each launch, where a replay has the median of several.
// One that follows a copy to or from the host has its wait for that in its time, and gets the usual time instead.
void doubtInterruptions(RunTimes& times, const Trace& trace) {
  std::vector<bool> isEverLong(trace.functions.size());
  const auto timeOf = [&](OperationId id) { return times.byOperation[number(id)]; };
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    if (launch != nullptr && timeOf(id) > kShortestInterruption && !trace[launch->function].waitsForPeers())
      isEverLong[number(launch->function)] = true;
  });
  std::map<std::tuple<FunctionId, uint64_t, uint64_t>, std::vector<OperationId>> alike;
  std::vector<bool> isCopying(trace.streams.size());
  std::set<OperationId> afterCopies;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.as<HostWait>() != nullptr) isCopying.assign(isCopying.size(), false);
    if (!operation.isWork()) return;
    if (isCopying[number(operation.stream)] && timeOf(id) > kShortestInterruption) afterCopies.insert(id);
    isCopying[number(operation.stream)] = engineOf(operation) != CopyEngine::none;
    const auto* launch = operation.as<Launch>();
    if (launch != nullptr && isEverLong[number(launch->function)] && timeOf(id) > 0)
      alike[{launch->function, launch->grid.volume(), launch->block.volume()}].push_back(id);
  });
  for (auto& [shape, launches] : alike) {
    const auto middle = launches.begin() + (std::ssize(launches) - 1) / 2;
    std::ranges::nth_element(launches, middle, {}, timeOf);
    const SimTime usual = timeOf(*middle);
    for (const OperationId id : launches) {
      if (timeOf(id) < std::max(usual + kShortestInterruption, kFarLonger * usual)) continue;
      if (afterCopies.contains(id)) {
        times.byOperation[number(id)] = usual;
      } else {
        times.interruptions[id] = timeOf(id) - usual;
      }
    }
  }
}

// The durations of a recording and of a scenario leave out most of the gap before the work.
SimTime missingGapOf(const Operation& operation, RunOrigin origin) {
  if (origin == RunOrigin::hardware || origin == RunOrigin::borrowed) return 0;
  return asSimTime(kGapBeforeKernel) - (kGapInStream - gapBefore(operation));
}

}  // namespace

RunTimes timesIn(const Run& run, const Trace& trace, const std::optional<ProfiledSchedule>& schedule,
                 std::span<const float> bytesInReach, const Constants& constants) {
  RunTimes times{std::vector<SimTime>(trace.operations.size()), std::vector<float>(trace.operations.size())};
  const Repetition& typical = *run.typical();
  const EstimatedStarts starts(run, trace, constants);
  std::vector<Stay> kernels;
  std::map<CopyEngine, std::vector<Stay>> copies;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::optional<Interval> interval = operation.isWork() ? typical[id] : std::nullopt;
    const CopyEngine engine = engineOf(operation);
    // A recording times copies to and from the host on the host, with the cost of saving their bytes.
    if (!interval || (run.info.origin == RunOrigin::recording && engine != CopyEngine::none)) return;
    const SimTime end = asSimTime(interval->end);
    const SimTime gap = missingGapOf(operation, run.info.origin) + starts.leadOf(id);
    times.doubts[number(id)] = static_cast<float>(starts.doubtOf(id));
    const SimTime began = schedule ? schedule->byOperation[number(id)].began : asSimTime(interval->start) - gap;
    times.byOperation[number(id)] = std::max(1.0, schedule ? end - began : asSimTime(*run.durationOf(id)) + gap);
    if (trace.streams.size() == 1) return;
    if (engine != CopyEngine::none) {
      copies[engine].push_back({id, began, end});
    } else if (began + gapBefore(operation) < end) {
      kernels.push_back({id, began + gapBefore(operation), end});
    }
  });
  for (auto& [engine, stays] : copies) removeWaitsForEngine(times, stays);
  if (run.info.origin == RunOrigin::recording) {
    doubtInterruptions(times, trace);
    for (auto& [id, start, end] : kernels) start = std::max(start, end - times.byOperation[number(id)]);
  }
  times.overlaps = overlapsAmong(kernels);
  shareOutGraphs(times, run, trace, starts, bytesInReach, constants);
  if (run.info.origin == RunOrigin::recording) {
    for (size_t index = 0; index < times.doubts.size(); ++index)
      times.doubts[index] += static_cast<float>(kDoubtOfOneTime * times.byOperation[index]);
  }
  return times;
}

}  // namespace gpurr::sim
