#include "replayer/simulator/run_times.h"

#include "traces/model/recorded_times.h"

namespace gpurr::sim {
namespace {

using Stay = RunTimes::Stay;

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
    times.inGuessedGraphs += asSimTime(*duration);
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

// The durations of a recording and of a scenario leave out most of the gap before the work.
SimTime missingGapOf(const Operation& operation, RunOrigin origin) {
  if (origin == RunOrigin::hardware || origin == RunOrigin::borrowed) return 0;
  return asSimTime(kGapBeforeKernel) - (kGapInStream - gapBefore(operation));
}

}  // namespace

RunTimes timesIn(const Run& run, const Trace& trace, const std::optional<ProfiledSchedule>& schedule) {
  RunTimes times{std::vector<SimTime>(trace.operations.size())};
  const Repetition& typical = *run.typical();
  std::vector<Stay> kernels;
  std::map<CopyEngine, std::vector<Stay>> copies;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::optional<Interval> interval = operation.isWork() ? typical[id] : std::nullopt;
    const CopyEngine engine = engineOf(operation);
    // A recording times copies to and from the host on the host, with the cost of saving their bytes.
    if (!interval || (run.info.origin == RunOrigin::recording && engine != CopyEngine::none)) return;
    const SimTime end = asSimTime(interval->end);
    const SimTime gap = missingGapOf(operation, run.info.origin);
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
  times.overlaps = overlapsAmong(kernels);
  shareOutGraphs(times, run, trace);
  return times;
}

}  // namespace gpurr::sim
