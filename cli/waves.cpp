#include "cli/waves.h"

#include <nlohmann/json.hpp>

#include "analysis/kernel_times.h"
#include "cli/json.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "replayer/simulator/simulator.h"

namespace gpurr::cli {
namespace {

// So long that gaps and copies count for nothing beside it.
constexpr Nanoseconds kWave = std::chrono::seconds(100);

int64_t inWaves(Nanoseconds time) { return (time + kWave / 2) / kWave; }

void printText(const Trace& trace, const Device& device, const Run& run) {
  print("backend    sim, {}", device.profile.name);
  print("partition  {}", run.info.partition);
  print("total      {} waves", inWaves(run.typical()->total()));
  printLine();
  Table table({"waves", "count", "what"});
  for (const KernelTime& kernel : kernelTimes(trace, run)) {
    if (inWaves(kernel.time) > 0)
      table.add({std::to_string(inWaves(kernel.time)), std::to_string(kernel.count), table.nameOfKernel(kernel.name)});
  }
  table.print(kUsualRows, "--json");
}

Json asJsonObject(const Trace& trace, const Device& device, const Run& run) {
  const Repetition& times = *run.typical();
  Json launches = Json::array();
  uint64_t nextIndex = 0;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* launch = operation.as<Launch>();
    const uint64_t index = launch != nullptr ? nextIndex++ : 0;
    const std::optional<Interval> interval = times[id];
    if (launch == nullptr || !interval) return;
    launches.push_back({{"index", index},
                        {"kernel", trace[launch->function].name},
                        {"stream", number(operation.stream)},
                        {"start_wave", inWaves(interval->start)},
                        {"end_wave", inWaves(interval->end)}});
    if (const auto blocks = run.placement.find(id); blocks != run.placement.end())
      launches.back()["blocks_per_sm"] = blocks->second.blocksPerSm(device.profile.smCount());
  });
  return {{"backend", "sim"},
          {"partition", run.info.partition},
          {"total_waves", inWaves(times.total())},
          {"launches", std::move(launches)}};
}

}  // namespace

bool isDryRunWithoutTimes(const Trace& trace) {
  return trace.origin.kind == Origin::Kind::dryRun &&
         std::ranges::all_of(trace.runs, [](const Run& run) { return run.repetitions.empty(); });
}

void printWaves(Trace trace, const Device& device, std::span<const PlanRequest> requests, bool withPlacement,
                bool asJson) {
  note(format("{} is a dry run without times, so results are in waves, as if every block took equally long",
              trace.name));
  for (Operation& operation : trace.operations) {
    if (auto* launch = std::get_if<Launch>(&operation.action)) launch->blockTime = kWave;
  }
  Json runs = Json::array();
  for (const PlanRequest& request : requests) {
    const Run run = simulate(makePlan(trace, device, request), withPlacement ? Placement::keep : Placement::omit);
    if (asJson) runs.push_back(asJsonObject(trace, device, run));
    if (!asJson && &request != requests.data()) printLine();
    if (!asJson) printText(trace, device, run);
  }
  if (!asJson) return;
  Json last = runs.back();
  if (runs.size() > 1) last["runs"] = std::move(runs);
  printJson(last);
}

}  // namespace gpurr::cli
