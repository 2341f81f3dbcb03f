#include "replayer/simulator/cost_model.h"

#include <cmath>

#include "replayer/simulator/measurements.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::sim {
namespace {

// Nominal, for copies and fills that were not timed on the GPU's clock.
constexpr SimTime kEmptyWork = 2500;
constexpr double kHostBytesPerNanosecond = 50;
constexpr double kDeviceBytesPerNanosecond = 1000;

// A total's expected error starts at a card's repeatability, and grows with the root of the distance from measurements.
constexpr double kRepeatability = 0.01;
constexpr double kErrorOfGuess = 0.12;
constexpr double kErrorOfFit = 0.03;

CopyEngine engineOf(const Operation& operation) {
  const auto* copy = operation.as<Copy>();
  if (copy == nullptr || !copy->involvesHost()) return CopyEngine::none;
  return copy->isUpload() ? CopyEngine::upload : CopyEngine::download;
}

SimTime nominalTimeOf(const Operation& operation) {
  const uint64_t bytes = bytesMovedBy(operation);
  const double speed = engineOf(operation) != CopyEngine::none ? kHostBytesPerNanosecond : kDeviceBytesPerNanosecond;
  return kEmptyWork + static_cast<double>(bytes) / speed;
}

// By operation: the mean part of the GPU's threads that the streaming kernels among the nearest launches fill.
std::vector<float> neighbourFills(const Trace& trace) {
  constexpr size_t kReach = 8;
  const Profile& profile = trace.device.profile;
  const double threads = static_cast<double>(profile.smCount()) * profile[Attribute::maxThreadsPerSm];
  std::vector<std::pair<OperationId, std::optional<double>>> launches;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    if (launch == nullptr) return;
    const double fill =
        static_cast<double>(launch->grid.volume()) * static_cast<double>(launch->block.volume()) / threads;
    const bool isTiled = gridOf(shapeOf(*launch, trace[launch->function]), profile).isTiled();
    launches.emplace_back(id, isTiled ? std::nullopt : std::optional(std::min(1.0, fill)));
  });
  std::vector<float> fills(trace.operations.size(), 1);
  for (size_t index = 0; index < launches.size(); ++index) {
    double sum = 0;
    double count = 0;
    for (size_t near = index - std::min(index, kReach); near < std::min(launches.size(), index + kReach + 1); ++near) {
      sum += launches[near].second.value_or(0);
      count += launches[near].second ? 1 : 0;
    }
    if (count > 0) fills[number(launches[index].first)] = static_cast<float>(sum / count);
  }
  return fills;
}

class CostModel {
 public:
  explicit CostModel(const Plan& plan)
      : plan_(plan),
        trace_(plan.trace),
        measurements_(plan),
        wholeGpu_(Partition::whole(trace_.device.topology)),
        neighbourFills_(neighbourFills(trace_)),
        isSameGpu_(plan.device.profile.isSameModelAs(trace_.device.profile)) {
    for (const Function& function : trace_.functions) waitsForPeers_.push_back(function.waitsForPeers());
  }

  Costs costs() && {
    Costs costs{{}, plan_.run};
    costs.byStep.reserve(plan_.steps.size());
    for (const Step& step : plan_.steps) costs.byStep.push_back(step.isTimed ? costOf(step) : Cost());
    describe(costs.run);
    return costs;
  }

 private:
  Cost costOf(const Step& step) {
    const Operation& operation = trace_[step.operation];
    const auto* launch = operation.as<Launch>();
    const bool hasFixedBlocks = launch != nullptr && launch->blockTime > Nanoseconds(0);
    // Other GPUs decided how long it took, so it is simulated as a plain delay.
    if (launch != nullptr && !hasFixedBlocks && waitsForPeers_[number(launch->function)]) return delayOf(step);
    const std::optional<LaunchShape> shape = shapeOfWork(operation, trace_);
    const Grid grid = shape ? gridOf(*shape, plan_.device.profile) : Grid();
    const std::optional<Footprint> footprint = footprintOf(grid, plan_[step.partition]);
    if (!shape || !footprint) return delayOf(step);
    if (grid.clusterSize > 1 && !hasClusters(plan_.device.profile)) {
      throw finding("{} runs in clusters, which {} does not have", describeWork(trace_, step.operation),
                    plan_.device.profile.name);
    }

    Cost cost{.latency = gapBefore(operation),
              .grid = grid,
              .footprint = *footprint,
              .hasFixedBlocks = hasFixedBlocks,
              .isCooperative = shape->cooperative,
              .hasGridBarrier =
                  launch != nullptr && trace_[launch->function].attribute(FunctionAttribute::hasGridBarrier) != 0};
    if (hasFixedBlocks) {
      cost.fullWave = static_cast<SimTime>(launch->blockTime.count());
      total_ += cost.wavesAlone();
      return cost;
    }
    const Prediction prediction = predictFor(step, *shape, cost);
    cost.latency = std::min(cost.latency, prediction.time);
    cost.fullWave = (prediction.time - cost.latency) / timeOfWaves(grid, *footprint);
    cost.bandwidth = prediction.bandwidth;
    return cost;
  }

  Prediction predictFor(const Step& step, const LaunchShape& shape, const Cost& cost) {
    const Grid asMeasured = isSameGpu_ ? cost.grid : gridOf(shape, trace_.device.profile);
    const std::vector<Sample> samples = measurements_.samplesOf(step.operation, asMeasured);
    const std::optional<Footprint> onWholeGpu = footprintOf(asMeasured, wholeGpu_);
    if (samples.empty() || !onWholeGpu) return {delayOf(step).latency};

    const Prediction prediction =
        predict({asMeasured, *onWholeGpu, samples, neighbourFills_[number(step.operation)]}, cost.grid, cost.footprint);
    total_ += prediction.time;
    (samples.size() > 1 ? fitted_ : guessed_) += prediction.time;
    const double error = samples.size() > 1 ? kErrorOfFit : kErrorOfGuess;
    variance_ += prediction.extrapolated * error * error;
    return prediction;
  }

  Cost delayOf(const Step& step) {
    const Operation& operation = trace_[step.operation];
    const std::optional<SimTime> measured = measurements_.timeOf(step.operation);
    if (!measured && operation.as<Launch>() != nullptr) {
      if (measurements_.empty()) {
        throw badInput("{} has no measured times for the simulator to start from", trace_.name)
            .advising(trace_.origin.kind == Origin::Kind::dryRun
                          ? phrase("record {} with {}", Option::virtualDevice, Phrase(Option::timesFrom, "TRACE"))
                          : "record with QMDs, or on a GPU: gpurr calibrate");
      }
      ++untimedLaunches_;
    }
    const SimTime time = measured.value_or(nominalTimeOf(operation));
    total_ += time;
    if (!measured) unmeasured_ += time;
    return {.latency = time, .engine = engineOf(operation)};
  }

  void describe(RunInfo& run) const {
    run.origin = RunOrigin::simulator;
    run.statedTraits = {.repeatsExactly = true};
    std::ranges::move(measurements_.notes(), std::back_inserter(run.notes));
    if (trace_.origin.kind == Origin::Kind::dryRun) run.notes.push_back(diagnostics::dryRunSimulated());
    if (untimedLaunches_ > 0) {
      run.notes.push_back(diagnostics::launchesWithoutTime(untimedLaunches_));
    }
    if (!plan_.device.topology.measured()) {
      run.notes.push_back(diagnostics::gpcsUnknown());
    }
    if (!isSameGpu_) {
      run.notes.push_back(diagnostics::timesFromAnotherGpu(plan_.device.profile.name, trace_.device.profile.name));
      return;
    }
    run.isCalibrated = fitted_ > guessed_;
    const SimTime total = std::max(1.0, total_);
    run.expectedError =
        static_cast<float>(kRepeatability + measurements_.doubt() + std::sqrt(variance_ / total) + unmeasured_ / total);
  }

  const Plan& plan_;
  const Trace& trace_;
  Measurements measurements_;
  Partition wholeGpu_;  // the GPU that was measured
  std::vector<float> neighbourFills_;
  bool isSameGpu_;
  std::vector<bool> waitsForPeers_;  // by function
  SimTime total_ = 0;
  SimTime fitted_ = 0;
  SimTime guessed_ = 0;
  SimTime unmeasured_ = 0;
  double variance_ = 0;  // weighted by time
  uint64_t untimedLaunches_ = 0;
};

}  // namespace

Costs costsOf(const Plan& plan) { return CostModel(plan).costs(); }

}  // namespace gpurr::sim
