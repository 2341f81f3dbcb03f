#include "replayer/simulator/measurements.h"

#include <numeric>

#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::sim {
namespace {

// Each source holds a time for every operation, and more runs than a sweep makes add no accuracy.
constexpr size_t kMostSources = 128;

}  // namespace

Measurements::Measurements(const Plan& plan) {
  const Trace& trace = plan.trace;
  std::vector<const Run*> runs;
  for (auto run = trace.runs.rbegin(); run != trace.runs.rend(); ++run) {
    if (run->info.origin != RunOrigin::simulator && !run->repetitions.empty()) runs.push_back(&*run);
  }
  // A hardware replay has true starts, which a recording only estimates.
  std::ranges::stable_partition(runs, [](const Run* run) { return run->info.origin == RunOrigin::hardware; });
  for (const Run* run : runs) {
    if (sources_.size() == kMostSources) break;
    std::optional<RunPartitions> partitions;
    if (isMeasuredAtFullPaceOn(trace.device, *run, trace)) partitions = RunPartitions::of(*run, plan);
    if (!partitions) {
      ++unusedRuns_;
      continue;
    }
    RunTimes times = timesAloneIn(*run, trace, partitions->shared());
    sources_.push_back({std::move(*partitions), std::move(times)});
  }
}

std::optional<SimTime> Measurements::timeOf(OperationId operation) const {
  for (const Source& source : sources_) {
    if (const SimTime time = source.times.byOperation[number(operation)]; time > 0) return time;
  }
  return std::nullopt;
}

std::vector<Sample> Measurements::samplesOf(OperationId operation, const Grid& grid) const {
  std::vector<Sample> samples;
  for (const Source& source : sources_) {
    const SimTime time = source.times.byOperation[number(operation)];
    const auto footprint = time > 0 ? footprintOf(grid, source.partitions[operation]) : std::nullopt;
    if (!footprint || std::ranges::find(samples, *footprint, &Sample::footprint) != samples.end()) continue;
    const auto narrower =
        std::ranges::find_if(samples, [&](const Sample& one) { return one.footprint.sms < footprint->sms; });
    samples.insert(narrower, {*footprint, time});
  }
  return samples;
}

double Measurements::doubt() const {
  if (sources_.empty()) return 0;
  const RunTimes& times = sources_.front().times;
  return times.doubt / std::accumulate(times.byOperation.begin(), times.byOperation.end(), 1.0);
}

Notes Measurements::notes() const {
  Notes notes;
  if (!sources_.empty() && sources_.front().times.hasGuessedGraphNodes)
    notes.push_back(diagnostics::graphNodesGuessed());
  if (unusedRuns_ > 0) notes.push_back(diagnostics::measuredRunsUnused(unusedRuns_));
  return notes;
}

}  // namespace gpurr::sim
