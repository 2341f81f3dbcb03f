#include "replayer/simulator/cost_model.h"

#include <cmath>

#include "support/diagnostics.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::sim {
namespace {

// Nominal, for copies and fills that were not timed on the GPU's clock.
constexpr double kHostBytesPerNanosecond = 50;
constexpr double kDeviceBytesPerNanosecond = 1000;

// The part of a nominal time that may be wrong.
constexpr double kDoubtOfNominal = 0.5;
// Of a paced recording's total, for the recorder's own cost that may be left in it.
constexpr double kDoubtOfRecordedPace = 0.15;
// A persistent kernel gets a note if fixed tiles would add this much to the total.
constexpr double kNotableTiles = 0.1;

SimTime nominalTimeOf(const Operation& operation, const Constants& constants) {
  const auto bytes = static_cast<double>(bytesMovedBy(operation));
  if (engineOf(operation) != CopyEngine::none) return constants.hostCopyLatency + bytes / kHostBytesPerNanosecond;
  return constants.deviceWorkLatency + bytes / kDeviceBytesPerNanosecond;
}

class CostModel {
 public:
  CostModel(const Plan& plan, const Measurements& measurements)
      : plan_(plan),
        trace_(plan.trace),
        measurements_(measurements),
        isSameGpu_(plan.device.profile.isSameModelAs(trace_.device.profile)) {}

  Costs costs() && {
    Costs costs{{}, plan_.run};
    costs.byStep.reserve(plan_.steps.size());
    for (const Step& step : plan_.steps) costs.byStep.push_back(step.isTimed ? costOf(step) : Cost());
    describe(costs.run);
    if (!plan_.pacing.empty() && trace_.origin.kind == Origin::Kind::recording) budget_.addPart(kDoubtOfRecordedPace);
    if (isSameGpu_) costs.budget = std::move(budget_);
    return costs;
  }

 private:
  // Of a stand-in, or of a launch from a scenario.
  std::optional<Nanoseconds> blockTimeOf(OperationId id) const {
    if (const auto hold = plan_.holds.find(id); hold != plan_.holds.end()) return hold->second;
    const auto* launch = trace_[id].as<Launch>();
    return launch != nullptr && launch->blockTime > Nanoseconds(0) ? std::optional(launch->blockTime) : std::nullopt;
  }

  Cost costOf(const Step& step) {
    const Operation& operation = trace_[step.operation];
    const auto* launch = operation.as<Launch>();
    const std::optional<Nanoseconds> blockTime = blockTimeOf(step.operation);
    const bool hasFixedBlocks = blockTime.has_value();
    if (!hasFixedBlocks && measurements_.waitsForPeers(operation)) {
      Cost cost = delayOf(step);
      cost.latency *= plan_.standInScale;
      return cost;
    }
    const std::optional<LaunchShape> shape = shapeOfWork(operation, trace_);
    const Grid grid = shape ? grids_.of(*shape) : Grid();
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
    if (blockTime) {
      cost.fullWave = asSimTime(*blockTime);
      budget_.addDelay(cost.wavesAlone(), 0);
      return cost;
    }
    const Prediction prediction = predictFor(step, *shape, cost);
    cost.setTimeAlone(prediction.time);
    cost.bandwidth = prediction.bandwidth;
    return cost;
  }

  Prediction predictFor(const Step& step, const LaunchShape& shape, const Cost& cost) {
    const Grid asMeasured = isSameGpu_ ? cost.grid : gridOf(shape, trace_.device.profile);
    const std::optional<MeasuredKernel> kernel = measurements_.kernel(step.operation, asMeasured);
    if (!kernel) return {delayOf(step).latency};

    const Prediction prediction = predict(*kernel, cost.grid, cost.footprint);
    const auto* launch = trace_[step.operation].as<Launch>();
    budget_.addKernel(launch != nullptr ? std::optional(launch->function) : std::nullopt, prediction);
    (kernel->samples.size() > 1 ? fitted_ : guessed_) += prediction.time;
    const SimTime ofFixedTiles = prediction.ifTilesAreFixed - prediction.time;
    ofFixedTiles_ += ofFixedTiles;
    if (ofFixedTiles > persistent_.added)
      persistent_ = {step.operation, ofFixedTiles, prediction.ifTilesAreFixed / kernel->samples.front().time};
    return prediction;
  }

  Cost delayOf(const Step& step) {
    const Operation& operation = trace_[step.operation];
    const std::optional<Sample> measured = measurements_.timeOf(step.operation);
    if (!measured && operation.as<Launch>() != nullptr) {
      if (measurements_.empty()) {
        throw badInput("{} has no measured times for the simulator to start from", trace_.name)
            .advising(trace_.origin.kind == Origin::Kind::dryRun
                          ? phrase("record {} with {}", Option::virtualDevice, Phrase(Option::timesFrom, "TRACE"))
                          : "record with QMDs, or on a GPU: gpurr calibrate");
      }
      ++untimedLaunches_;
    }
    const SimTime time = measured ? measured->time : nominalTimeOf(operation, measurements_.constants());
    budget_.addDelay(time, measured ? measured->doubt : kDoubtOfNominal * time);
    return {.latency = time, .engine = measurements_.engineFor(step.operation)};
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
    if (ofFixedTiles_ > kNotableTiles * budget_.total()) {
      run.notes.push_back(diagnostics::tilesMayBeFixed(describeWork(trace_, persistent_.launch),
                                                       format("{:.1f}", persistent_.slowdown), run.partition,
                                                       std::lround(100 * ofFixedTiles_ / budget_.total())));
    }
  }

  // The persistent launch to which fixed tiles would add most.
  struct Persistent {
    OperationId launch{};
    SimTime added = 0;
    double slowdown = 1;
  };

  const Plan& plan_;
  const Trace& trace_;
  const Measurements& measurements_;
  bool isSameGpu_;
  Grids grids_{plan_.device.profile};
  ErrorBudget budget_{measurements_.constants().errors};
  SimTime fitted_ = 0;
  SimTime guessed_ = 0;
  SimTime ofFixedTiles_ = 0;
  Persistent persistent_;
  uint64_t untimedLaunches_ = 0;
};

void addSchedule(Costs& costs, const ProfiledSchedule& schedule, const Plan& plan) {
  const auto stepOf = [&](OperationId operation) -> std::optional<StepId> {
    const auto step = std::ranges::lower_bound(plan.steps, operation, {}, &Step::operation);
    if (step == plan.steps.end() || step->operation != operation) return std::nullopt;
    return static_cast<StepId>(step - plan.steps.begin());
  };
  for (const auto& [earlier, later] : schedule.unnamedWaits) {
    if (stepOf(earlier) && stepOf(later)) costs.unnamedWaits.emplace_back(*stepOf(earlier), *stepOf(later));
  }
  if (plan.pacing.empty()) return;

  SimTime firstBegan = std::numeric_limits<SimTime>::max();
  for (const Step& step : plan.steps) {
    const auto [began, lateBy] = schedule.byOperation[number(step.operation)];
    costs.lateBy.push_back(lateBy);
    if (step.isTimed) firstBegan = std::min(firstBegan, began);
  }
  const Operation& first = plan.trace[std::ranges::find_if(plan.steps, &Step::isTimed)->operation];
  costs.hostLead = firstBegan - (asSimTime(first.issued) - schedule.hostAhead);
}

}  // namespace

Costs costsOf(const Plan& plan, const Measurements& measurements) {
  Costs costs = CostModel(plan, measurements).costs();
  if (measurements.schedule()) addSchedule(costs, *measurements.schedule(), plan);
  return costs;
}

}  // namespace gpurr::sim
