#include "replayer/simulator/simulator.h"

#include "replayer/simulator/simulation.h"
#include "support/error.h"
#include "support/units.h"

namespace gpurr::sim {
namespace {

// Side by side: the longest trace makes a few passes, so that the others meet it at different places.
constexpr uint64_t kUsualPasses = 3;
constexpr double kUsualSteps = 3e6;
constexpr double kMostSteps = 1e8;
constexpr double kMostRepetitions = 256;
// The expected error of the time that a trace loses to others.
constexpr double kErrorOfSlowdown = 0.3;

Run simulateAlone(const Plan& plan, const Costs& costs, Placement placement) {
  const Simulation::Entrant entrant{plan, costs, 1, placement == Placement::keep ? std::optional(0) : std::nullopt};
  return std::move(Simulation({&entrant, 1}).run(1).front());
}

// Chooses how many passes the longest trace makes, and which passes of each trace are kept in full.
uint64_t budgetPasses(std::span<Simulation::Entrant> entrants, std::span<const MemberRuns> runs) {
  const auto lengthOf = [](const MemberRuns& run) { return std::max(Nanoseconds(1), run.alone.meanTotal()); };
  const Nanoseconds longest = lengthOf(*std::ranges::max_element(runs, {}, lengthOf));
  const auto loopsOf = [&](size_t index) {
    return static_cast<double>(longest.count()) / static_cast<double>(lengthOf(runs[index]).count());
  };
  const auto stepsOf = [&](size_t index) { return static_cast<double>(entrants[index].plan.steps.size()); };
  double steps = 0;
  for (size_t index = 0; index < entrants.size(); ++index) {
    steps += loopsOf(index) * stepsOf(index);
    if (steps <= kMostSteps) continue;
    throw badInput("{} takes {}, and looping it for the {} of the longest trace is more than the limit of {} launches",
                   entrants[index].plan.trace.name, formatDuration(lengthOf(runs[index])), formatDuration(longest),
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

}  // namespace

Run simulate(const Plan& plan, Placement placement) {
  if (placement == Placement::keep) requirePlacementFitsInMemory({&plan, 1});
  return simulateAlone(plan, costsOf(plan), placement);
}

std::vector<MemberRuns> simulateSideBySide(std::span<const Plan> plans, Placement placement) {
  if (placement == Placement::keep) requirePlacementFitsInMemory(plans);
  std::vector<Costs> costs;
  for (const Plan& plan : plans) costs.push_back(costsOf(plan));
  std::vector<Simulation::Entrant> entrants;
  std::vector<MemberRuns> runs;
  for (size_t index = 0; index < plans.size(); ++index) {
    entrants.push_back({plans[index], costs[index]});
    runs.push_back({simulateAlone(plans[index], costs[index], Placement::omit)});
  }

  const uint64_t passes = budgetPasses(entrants, runs);
  std::vector<Run> together = Simulation(entrants).run(passes);
  if (placement == Placement::keep) {
    // The typical pass of each trace is known only now. A second simulation repeats the first exactly, and places it.
    for (size_t index = 0; index < plans.size(); ++index) {
      const Run& run = together[index];
      entrants[index].placedPass = (run.typical() - run.repetitions.data()) * entrants[index].keepsEvery;
    }
    together = Simulation(entrants).run(passes);
  }

  for (size_t index = 0; index < plans.size(); ++index) {
    runs[index].together = std::move(together[index]);
    float& error = runs[index].together.info.expectedError;
    if (error > 0) error += static_cast<float>(kErrorOfSlowdown * std::max(0.0, 1 - 1 / runs[index].slowdown()));
  }
  return runs;
}

}  // namespace gpurr::sim
