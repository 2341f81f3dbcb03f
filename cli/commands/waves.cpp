#include "cli/commands/waves.h"

#include "cli/output/terminal.h"
#include "replayer/simulator/simulator.h"

namespace gpurr::cli {
namespace {

// So long that gaps and copies count for nothing beside it.
constexpr Nanoseconds kWave = std::chrono::seconds(100);

}  // namespace

void printWaves(Trace trace, const Device& device, std::span<const PlanRequest> requests, bool withPlacement,
                const ReplayOutput& output) {
  note(format("{} is a dry run without times, so results are in waves, as if every block took equally long",
              trace.name));
  for (Operation& operation : trace.operations) {
    if (auto* launch = std::get_if<Launch>(&operation.action)) launch->blockTime = kWave;
  }
  std::vector<Run> runs;
  for (const PlanRequest& request : requests)
    runs.push_back(
        sim::simulate(makePlan(trace, device, request), withPlacement ? sim::Placement::keep : sim::Placement::omit));
  if (output.isJson) return reports::writeWavesAsJson(standardOutput(), trace, runs, kWave);
  reports::writeWaves(standardOutput(), trace, runs, kWave, output.listsAll);
}

}  // namespace gpurr::cli
