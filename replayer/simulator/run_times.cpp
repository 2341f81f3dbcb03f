#include "replayer/simulator/run_times.h"

#include "traces/model/recorded_times.h"

namespace gpurr::sim {
namespace {

// A recording only estimates start times, and has no times for the nodes of a graph.
constexpr SimTime kDoubtOfRecordedStart = 400;
constexpr double kDoubtOfGraph = 0.1;

SimTime asSimTime(Nanoseconds time) { return static_cast<SimTime>(time.count()); }

// The part of the partition's throughput that it uses.
double loadOf(const Operation& operation, const Trace& trace, const Partition& partition) {
  const std::optional<LaunchShape> shape = shapeOfWork(operation, trace);
  const Grid grid = shape ? gridOf(*shape, trace.device.profile) : Grid();
  const std::optional<Footprint> footprint = footprintOf(grid, partition);
  if (!footprint) return 0;
  if (footprint->fullWaves > 0) return 1;
  return static_cast<double>(grid.blocks) / footprint->blocksPerWave / grid.waveTime(footprint->lastOnOneSm);
}

// A recording times a graph only as a whole. Half of that goes to its nodes equally, and half by their sizes.
void shareOutGraphs(RunTimes& times, const Run& run, const Trace& trace) {
  std::map<uint32_t, OperationId> latestOfThread;
  std::map<OperationId, std::vector<OperationId>> nodesOf;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.as<GraphLaunch>() != nullptr) latestOfThread[operation.thread] = id;
    if (!operation.isGraphNode || !operation.isWork() || times.byOperation[number(id)] > 0) return;
    const auto launch = latestOfThread.find(operation.thread);
    if (launch != latestOfThread.end()) nodesOf[launch->second].push_back(id);
  });
  const Partition whole = Partition::whole(trace.device.topology);
  for (const auto& [launch, nodes] : nodesOf) {
    const std::optional<Nanoseconds> duration = run.durationOf(launch);
    if (!duration) continue;
    std::vector<double> loads;
    double total = 0;
    for (const OperationId node : nodes) total += loads.emplace_back(loadOf(trace[node], trace, whole));
    const double equal = 1 / static_cast<double>(nodes.size());
    for (size_t index = 0; index < nodes.size(); ++index) {
      const double bySize = total > 0 ? loads[index] / total : equal;
      times.byOperation[number(nodes[index])] = asSimTime(*duration) * (equal + bySize) / 2;
    }
    times.hasGuessedGraphNodes = true;
    times.doubt += kDoubtOfGraph * asSimTime(*duration);
  }
}

bool anyOverlap(const Repetition& repetition, const Trace& trace) {
  Nanoseconds latestEnd = Nanoseconds::min();
  for (uint64_t id = 0; id < repetition.intervals().size(); ++id) {
    const std::optional<Interval>& interval = repetition.intervals()[id];
    if (!interval || !trace.operations[id].isWork()) continue;
    if (interval->start < latestEnd) return true;
    latestEnd = interval->end;
  }
  return false;
}

// Removes the slowdown that overlapping kernels caused each other, because the simulation adds it again.
void removeContention(RunTimes& times, const Repetition& repetition, const Trace& trace, const Partition& partition) {
  struct Edge {
    Nanoseconds time;
    uint64_t operation;
    double load;  // negative at the end
  };
  std::vector<Edge> edges;
  for (uint64_t id = 0; id < repetition.intervals().size(); ++id) {
    const std::optional<Interval>& interval = repetition.intervals()[id];
    const double load =
        interval && interval->end > interval->start ? loadOf(trace.operations[id], trace, partition) : 0;
    if (load > 0) edges.insert(edges.end(), {{interval->start, id, load}, {interval->end, id, -load}});
  }
  std::ranges::stable_sort(edges, {}, &Edge::time);

  std::map<uint64_t, SimTime> lostBefore;  // of the kernels that are running
  SimTime lost = 0;                        // what a kernel that ran from the start would have lost
  double load = 0;
  Nanoseconds now{};
  for (const Edge& edge : edges) {
    if (lostBefore.size() > 1) lost += asSimTime(edge.time - now) * (1 - 1 / std::max(1.0, load));
    now = edge.time;
    load += edge.load;
    if (edge.load > 0) {
      lostBefore[edge.operation] = lost;
    } else {
      const SimTime share = (lost - lostBefore.extract(edge.operation).mapped()) /
                            asSimTime(repetition.intervals()[edge.operation]->duration());
      times.byOperation[edge.operation] *= 1 - share;
    }
  }
}

}  // namespace

RunTimes timesAloneIn(const Run& run, const Trace& trace, const Partition* shared) {
  RunTimes times{std::vector<SimTime>(trace.operations.size())};
  const RunOrigin origin = run.info.origin;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::optional<Nanoseconds> duration = operation.isWork() ? run.durationOf(id) : std::nullopt;
    const auto* copy = operation.as<Copy>();
    // A recording times copies to and from the host on the host, with the cost of saving their bytes.
    if (!duration || (origin == RunOrigin::recording && copy != nullptr && copy->involvesHost())) return;
    if (origin == RunOrigin::recording) times.doubt += kDoubtOfRecordedStart;
    const SimTime missingGap = asSimTime(kGapBeforeKernel) - (kGapInStream - gapBefore(operation));
    times.byOperation[number(id)] = std::max(
        1.0, asSimTime(*duration) + (origin == RunOrigin::hardware || origin == RunOrigin::borrowed ? 0 : missingGap));
  });
  if (shared != nullptr && anyOverlap(*run.typical(), trace)) removeContention(times, *run.typical(), trace, *shared);
  shareOutGraphs(times, run, trace);
  return times;
}

}  // namespace gpurr::sim
