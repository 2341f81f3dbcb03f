#include "replayer/simulator/cost_model.h"

#include <algorithm>
#include <cmath>

#include "gpu/fit.h"
#include "support/error.h"
#include "support/text.h"
#include "traces/recorded_times.h"

namespace gpurr {
namespace {

// The gap between kernels and the start of one: the part of a time that more SMs do not shorten.
constexpr SimTime kLaunchLatency = 2500;

// Nominal, for copies that were not timed on the GPU's clock.
constexpr double kHostBytesPerNanosecond = 50;
constexpr double kDeviceBytesPerNanosecond = 1000;

// By square roots, which unlike pow() give the same bits on every machine.
double eighthRoot(double value) { return std::sqrt(std::sqrt(std::sqrt(value))); }

// Blocks on one SM take turns but hide each other's stalls, and busy SMs compete for memory.
double slowdownOf(const Wave& wave) {
  const double blocksPerSm = wave.mostOnOneSm;
  return blocksPerSm * eighthRoot(static_cast<double>(wave.shares.size()) / blocksPerSm);
}

// A hardware replay has true starts, which a recording only estimates.
const Run& bestMeasurementIn(const Trace& trace) {
  const Run* best = nullptr;
  for (const Run& run : trace.runs) {
    const RunInfo& info = run.info;
    const bool onSameGpu = trace.deviceOf(run).profile.name == trace.device.profile.name;
    if (info.backend != Backend::simulator && info.partition == "all" && onSameGpu && !run.repetitions.empty())
      best = &run;
  }
  if (best == nullptr) {
    throw badInput("{} has no measured times for the simulator to start from", trace.name)
        .advising("record with QMDs, or simulate the output of: gpurr replay --backend hw -o FILE");
  }
  return *best;
}

// The driver runs some copies and fills as kernels of its own.
std::optional<LaunchShape> shapeOfWork(const Operation& operation, const Trace& trace) {
  if (const auto* launch = operation.as<Launch>()) {
    // Its time was set by other GPUs, and so is only a delay.
    const Function& function = trace[launch->function];
    return function.waitsForPeers() ? std::nullopt : std::optional(shapeOf(*launch, function));
  }
  const std::optional<QmdFields> qmd = operation.decodedQmd();
  const bool isPlain = qmd && qmd->shape.clusterSize() == 1 && !qmd->shape.cooperative && qmd->shape.blocks() > 0;
  return isPlain ? std::optional(qmd->shape) : std::nullopt;
}

// A recording times a graph only as a whole, so its nodes get equal shares.
std::map<OperationId, Nanoseconds> sharesOfGraphs(const Trace& trace, const Run& run) {
  std::map<uint32_t, OperationId> latestOfThread;
  std::map<OperationId, std::vector<OperationId>> nodesOf;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.as<GraphLaunch>() != nullptr) latestOfThread[operation.thread] = id;
    const auto launch =
        operation.isGraphNode && operation.isWork() ? latestOfThread.find(operation.thread) : latestOfThread.end();
    if (launch != latestOfThread.end()) nodesOf[launch->second].push_back(id);
  });
  std::map<OperationId, Nanoseconds> shares;
  for (const auto& [launch, nodes] : nodesOf) {
    const std::optional<Nanoseconds> whole = run.durationOf(launch);
    for (const OperationId node : nodes) {
      if (whole) shares[node] = *whole / nodes.size();
    }
  }
  return shares;
}

bool involvesHost(const Operation& operation) {
  const auto* copy = operation.as<Copy>();
  return copy != nullptr && copy->involvesHost();
}

SimTime nominalTimeOf(const Operation& operation) {
  uint64_t bytes = 0;
  if (const auto* copy = operation.as<Copy>()) bytes = copy->extent.bytes();
  if (const auto* fill = operation.as<Fill>()) bytes = fill->extent.bytes();
  return kLaunchLatency +
         static_cast<double>(bytes) / (involvesHost(operation) ? kHostBytesPerNanosecond : kDeviceBytesPerNanosecond);
}

}  // namespace

SimTime Cost::timeOf(const Wave& wave) const { return loneBlock * slowdownOf(wave); }

CostModel::CostModel(const Plan& plan)
    : plan_(plan),
      measured_(bestMeasurementIn(plan.trace)),
      idle_(plan.device.profile),
      sharesOfGraphs_(sharesOfGraphs(plan.trace, measured_)) {}

Cost CostModel::costOf(const Step& step) {
  const Operation& operation = plan_.trace[step.operation];
  if (operation.isUntimed) return {};
  std::optional<Nanoseconds> measured = measured_.durationOf(step.operation);
  if (measured && measured_.info.backend == Backend::recording) *measured += kGapBeforeKernel;
  if (const auto share = sharesOfGraphs_.find(step.operation); !measured && share != sharesOfGraphs_.end())
    measured = share->second;
  // A recording times these on the host, with the cost of saving their bytes.
  if (measured_.info.backend == Backend::recording && involvesHost(operation)) measured.reset();
  if (!measured && operation.as<Launch>() != nullptr) ++untimedLaunches_;
  const SimTime total = measured ? static_cast<SimTime>(measured->count()) : nominalTimeOf(operation);

  const std::optional<LaunchShape> shape = shapeOfWork(operation, plan_.trace);
  const Profile& profile = plan_.device.profile;
  if (!shape || findObstacle(*shape, plan_[step.partition], profile)) return {.latency = total};

  Cost cost{
      .latency = std::min(total, kLaunchLatency),
      .blocks = shape->blocks(),
      .demand = {occupancyOf(*shape, profile), static_cast<uint32_t>(shape->clusterSize()), &plan_[step.partition]},
      .cooperative = shape->cooperative};
  SmPool::Demand asMeasured = cost.demand;
  if (!findObstacle(*shape, plan_[step.recordedPartition], profile))
    asMeasured.partition = &plan_[step.recordedPartition];
  cost.loneBlock = (total - cost.latency) / wavesOnIdleGpu(asMeasured, cost.blocks);
  return cost;
}

// In units of a block that has the GPU to itself.
double CostModel::wavesOnIdleGpu(const SmPool::Demand& demand, uint64_t blocks) const {
  const Wave full = idle_.choose(demand, blocks);
  const uint64_t fullWaves = blocks / full.blocks;
  const uint64_t rest = blocks % full.blocks;
  return static_cast<double>(fullWaves) * slowdownOf(full) + (rest > 0 ? slowdownOf(idle_.choose(demand, rest)) : 0);
}

std::vector<std::string> CostModel::notes() const {
  std::vector<std::string> notes = {
      format("simulated times are scaled from {} on the whole GPU, and are not calibrated for other partitions",
             measured_.info.backend == Backend::hardware ? "a hardware replay" : "the recording")};
  if (!sharesOfGraphs_.empty()) {
    notes.emplace_back(
        "the nodes of a graph got equal shares of its time; the output of a hardware replay has their own");
  }
  if (untimedLaunches_ > 0) {
    notes.push_back(
        format("{} without a measured time counted as empty", counted(untimedLaunches_, "launch", "launches")));
  }
  if (!plan_.device.topology.measured())
    notes.emplace_back("this GPU's GPCs are unknown; it is simulated as having one");
  return notes;
}

}  // namespace gpurr
