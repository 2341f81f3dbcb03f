#include "cli/waves.h"

#include "analysis/summary/kernel_times.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "replayer/simulator/simulator.h"

namespace gpurr::cli {
namespace {

// So long that gaps and copies count for nothing beside it.
constexpr Nanoseconds kWave = std::chrono::seconds(100);

int64_t inWaves(Nanoseconds time) { return (time + kWave / 2) / kWave; }

void printText(const Trace& trace, const Device& device, const Run& run, size_t mostRows) {
  print("backend    sim, {}", device.profile.name);
  print("partition  {}", run.info.partition);
  print("total      {} waves", inWaves(run.typical()->total()));
  printLine();
  Table table({"waves", "count", "what"});
  for (const KernelTime& kernel : kernelTimes(trace, run)) {
    if (inWaves(kernel.time) > 0)
      table.add({std::to_string(inWaves(kernel.time)), std::to_string(kernel.count), table.nameOfKernel(kernel.name)});
  }
  table.print(mostRows, "--all");
}

}  // namespace

bool isDryRunWithoutTimes(const Trace& trace) {
  return trace.origin.kind == Origin::Kind::dryRun &&
         std::ranges::all_of(trace.runs, [](const Run& run) { return run.repetitions.empty(); });
}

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
  if (output.isJson) return printWavesAsJson(trace, runs, kWave);
  for (const Run& run : runs) {
    if (&run != runs.data()) printLine();
    printText(trace, device, run, output.listsAll ? SIZE_MAX : kUsualRows);
  }
}

}  // namespace gpurr::cli
