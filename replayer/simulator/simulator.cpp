#include "replayer/simulator/simulator.h"

#include <cmath>
#include <numeric>

#include "replayer/deadlock.h"
#include "replayer/simulator/simulation.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/units.h"

namespace gpurr::sim {
namespace {

// Side by side: the longest trace makes a few passes, so that the others meet it at different places.
constexpr uint64_t kUsualPasses = 3;
constexpr double kUsualSteps = 3e6;
constexpr double kMostSteps = 1e8;
constexpr double kMostRepetitions = 256;
// A launch gets a note if other streams add this part of the total to it, and no run measured as much.
constexpr double kNotableSharing = 0.2;

// States the expected error, which includes what the trace's own streams do to each other beyond what was measured.
void assess(Run& run, const Plan& plan, const Costs& costs, const Measurements& measurements) {
  if (!costs.budget) return;
  const Repetition& times = run.repetitions.front();
  SimTime lost = 0;
  SimTime mostLost = 0;
  OperationId loser{};
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const Cost& cost = costs.byStep[index];
    const OperationId operation = plan.steps[index].operation;
    if (cost.grid.blocks == 0 || cost.hasFixedBlocks) continue;
    const SimTime loss = asSimTime(times[operation].value().duration()) - cost.latency - cost.wavesAlone();
    lost += loss;
    if (loss > mostLost) std::tie(mostLost, loser) = std::pair(loss, operation);
  }
  const SimTime total = std::max(1.0, asSimTime(times.total()));
  const size_t sms = run.info.sms.empty() ? plan.device.profile.smCount() : run.info.sms.size();
  const SimTime unmeasured = lost - measurements.lostToSharing(sms);
  ErrorBudget budget = *costs.budget;
  budget.addPart(kErrorOfStreams * std::min(1.0, std::abs(unmeasured) / total));
  run.info.expectedError = static_cast<float>(budget.error());

  if (std::min(unmeasured, mostLost) < kNotableSharing * total) return;
  const Nanoseconds duration = times[loser].value().duration();
  run.info.notes.push_back(diagnostics::slowedByOtherStreams(
      describeWork(plan.trace, loser), formatDuration(duration), "partition " + run.info.partition,
      formatDuration(duration - Nanoseconds(std::llround(mostLost)))));
}

Run simulateAlone(const Plan& plan, const Costs& costs, const Measurements& measurements, Placement placement) {
  const Simulation::Entrant entrant{plan, costs, 1, placement == Placement::keep ? std::optional(0) : std::nullopt};
  Run run = std::move(Simulation({&entrant, 1}).run(1).front());
  assess(run, plan, costs, measurements);
  return run;
}

// Chooses how many passes the longest trace makes, and which passes of each trace are kept in full.
uint64_t budgetPasses(std::span<Simulation::Entrant> entrants, std::span<const Nanoseconds> lengths) {
  const Nanoseconds longest = std::ranges::max(lengths);
  const auto loopsOf = [&](size_t index) {
    return static_cast<double>(longest.count()) / static_cast<double>(lengths[index].count());
  };
  const auto stepsOf = [&](size_t index) { return static_cast<double>(entrants[index].plan.steps.size()); };
  double steps = 0;
  for (size_t index = 0; index < entrants.size(); ++index) {
    steps += loopsOf(index) * stepsOf(index);
    if (steps <= kMostSteps) continue;
    throw badInput("{} takes {}, and looping it for the {} of the longest trace is more than the limit of {} launches",
                   entrants[index].plan.trace.name, formatDuration(lengths[index]), formatDuration(longest),
                   static_cast<uint64_t>(kMostSteps))
        .advising("gpurr trim, to shorten the longest");
  }
  const uint64_t passes = steps * kUsualPasses <= kUsualSteps ? kUsualPasses : 1;
  for (size_t index = 0; index < entrants.size(); ++index) {
    const double kept = std::clamp(kUsualSteps / stepsOf(index), 1.0, kMostRepetitions);
    entrants[index].keepsEvery = 1 + static_cast<uint64_t>(loopsOf(index) * static_cast<double>(passes) / (kept + 1));
  }
  return passes;
}

// Whoever comes first wins a tie for the SMs, and that can decide how two loops interlock. So the order is taken from
// the members themselves: the longest first.
std::vector<size_t> orderOfEntry(std::span<const Plan> plans, std::span<const MemberRuns> runs) {
  std::vector<size_t> order(plans.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) {
    const Plan& plan = plans[index];
    return std::tuple(-runs[index].alone.meanTotal(), plan.steps.size(), plan.run.sms, plan.priorities,
                      plan.trace.name);
  });
  return order;
}

}  // namespace

Run simulate(const Plan& plan, Placement placement) { return simulate(plan, Measurements(plan), placement); }

Run simulate(const Plan& plan, const Measurements& measurements, Placement placement) {
  if (placement == Placement::keep) requirePlacementFitsInMemory({&plan, 1});
  return simulateAlone(plan, costsOf(plan, measurements), measurements, placement);
}

std::vector<MemberRuns> simulateSideBySide(std::span<const Plan> plans, Placement placement) {
  return simulateSideBySide(plans, std::vector<Measurements>(plans.begin(), plans.end()), placement);
}

std::vector<MemberRuns> simulateSideBySide(std::span<const Plan> plans, std::span<const Measurements> measurements,
                                           Placement placement) {
  if (placement == Placement::keep) requirePlacementFitsInMemory(plans);
  std::vector<Costs> costs;
  std::vector<MemberRuns> runs;
  for (size_t index = 0; index < plans.size(); ++index) {
    costs.push_back(costsOf(plans[index], measurements[index]));
    runs.push_back({simulateAlone(plans[index], costs.back(), measurements[index], Placement::omit)});
  }
  const std::vector<size_t> order = orderOfEntry(plans, runs);
  std::vector<Simulation::Entrant> entrants;
  std::vector<Nanoseconds> lengths;
  for (const size_t index : order) {
    entrants.push_back({plans[index], costs[index]});
    lengths.push_back(std::max(Nanoseconds(1), runs[index].alone.meanTotal()));
  }

  const uint64_t passes = budgetPasses(entrants, lengths);
  std::vector<Run> together;
  try {
    together = Simulation(entrants).run(passes);
  } catch (const PredictedDeadlock& deadlock) {
    std::vector<Nanoseconds> alone(runs.size());
    std::ranges::transform(runs, alone.begin(), [](const MemberRuns& member) { return member.alone.meanTotal(); });
    throw PredictedDeadlock(deadlock, std::move(alone));
  }
  if (placement == Placement::keep) {
    // The typical pass of each trace is known only now. A second simulation repeats the first exactly, and places it.
    for (size_t index = 0; index < plans.size(); ++index) {
      const Run& run = together[index];
      entrants[index].placedPass = (run.typical() - run.repetitions.data()) * entrants[index].keepsEvery;
    }
    together = Simulation(entrants).run(passes);
  }

  for (size_t index = 0; index < plans.size(); ++index) {
    MemberRuns& member = runs[order[index]];
    member.together = std::move(together[index]);
    float& error = member.together.info.expectedError = member.alone.info.expectedError;
    if (error > 0) error += static_cast<float>(kErrorOfSharing * std::max(0.0, 1 - 1 / member.slowdown()));
  }
  return runs;
}

}  // namespace gpurr::sim
