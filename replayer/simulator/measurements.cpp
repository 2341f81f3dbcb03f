#include "replayer/simulator/measurements.h"

#include <numeric>

#include "replayer/simulator/contention.h"
#include "replayer/simulator/reach.h"
#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::sim {
namespace {

// Each source holds a time for every operation, and more runs than a sweep makes add no accuracy.
constexpr size_t kMostSources = 128;
// Kernels that overlapped are fitted to their measured ends in rounds, until this little of their time is amiss.
constexpr int kMostRounds = 6;
constexpr double kCloseFit = 0.005;
// The part of a time so fitted that may be wrong.
constexpr double kDoubtOfFit = 0.02;
// One round changes a time by at most this factor, since the times around it change too.
constexpr double kLargestStretch = 4;
constexpr double kMostOnMoreSms = 1.5;

}  // namespace

Measurements::Measurements(const Plan& plan, const Constants& constants)
    : trace_(plan.trace),
      constants_(constants),
      wholeGpu_(Partition::whole(trace_.device.topology)),
      bytesInReach_(bytesInReach(trace_)) {
  const Trace& trace = plan.trace;
  for (const Function& function : trace.functions) waitsForPeers_.push_back(function.waitsForPeers());
  if (!trace.runs.empty()) schedule_ = scheduleOf(trace.runs.front(), trace);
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
    RunTimes times = run == trace.runs.data() ? timesIn(*run, trace, schedule_, bytesInReach_, constants)
                                              : timesIn(*run, trace, scheduleOf(*run, trace), bytesInReach_, constants);
    sources_.push_back({run->info.origin, std::move(*partitions), std::move(times)});
  }
  removeContention();
  for (Source& source : sources_) {
    for (const auto& nodes : source.times.guessedGraphs) reshare(source, nodes);
  }
}

// Where another run has timed a graph's nodes, their shares of it follow from that, and need not be guessed.
void Measurements::reshare(Source& source, std::span<const OperationId> nodes) {
  const auto timesNodes = [](const Source& other) { return other.times.guessedGraphs.empty(); };
  if (std::ranges::none_of(sources_, timesNodes)) return;
  std::vector<SimTime> times;
  SimTime measured = 0;
  for (const OperationId node : nodes) {
    const SimTime guessed = std::exchange(source.times.byOperation[number(node)], 0);
    const Grid grid = gridOfWork(trace_[node], trace_);
    const std::optional<Footprint> footprint = footprintOf(grid, source.partitions[node]);
    const std::optional<MeasuredKernel> elsewhere = footprint ? kernel(node, grid) : std::nullopt;
    times.push_back(elsewhere ? predict(*elsewhere, grid, *footprint).time
                              : timeOf(node).value_or(Sample{{}, guessed}).time);
    measured += guessed;
  }
  const SimTime predicted = std::reduce(times.begin(), times.end());
  for (size_t index = 0; index < nodes.size(); ++index)
    source.times.byOperation[number(nodes[index])] = predicted > 0 ? times[index] * measured / predicted : 0;
}

// The bandwidth that a kernel draws follows from its times in all runs, so the runs are fitted in turns.
void Measurements::removeContention() {
  std::map<const Partition*, Territory> territories;
  for (Source& source : sources_) {
    for (const auto& stays : source.times.overlaps) {
      for (const auto& [id, start, end] : stays)
        source.times.byOperation[number(id)] = gapBefore(trace_[id]) + end - start;
    }
  }
  for (int round = 0; round < kMostRounds; ++round) {
    for (Source& source : sources_)
      std::erase_if(source.times.overlaps, [&](const auto& stays) { return refit(source, stays, territories); });
  }
}

// Moves each time towards the one with which the scheduler ends the kernel when it ended. Says whether all were close.
bool Measurements::refit(Source& source, std::span<const RunTimes::Stay> stays,
                         std::map<const Partition*, Territory>& territories) {
  std::vector<Sighting> sightings;
  std::vector<OperationId> ids;
  for (const auto& [id, start, end] : stays) {
    const Operation& operation = trace_[id];
    const std::optional<LaunchShape> shape = waitsForPeers(operation) ? std::nullopt : shapeOfWork(operation, trace_);
    const Grid grid = shape ? gridOf(*shape, trace_.device.profile) : Grid();
    const Partition& partition = source.partitions[id];
    const std::optional<Footprint> footprint = footprintOf(grid, partition);
    const std::optional<MeasuredKernel> measured = footprint ? kernel(id, grid) : std::nullopt;
    if (!measured) continue;
    Cost cost{.latency = gapBefore(operation),
              .grid = grid,
              .footprint = *footprint,
              .bandwidth = predict(*measured, grid, *footprint).bandwidth,
              .isCooperative = shape->cooperative};
    cost.setTimeAlone(source.times.byOperation[number(id)]);
    const Territory& territory = territories.try_emplace(&partition, partition, trace_.device.topology).first->second;
    sightings.push_back({cost, &territory, trace_[operation.stream].priority, start, end});
    ids.push_back(id);
  }
  if (sightings.size() < 2) return true;

  const std::vector<double> stretches = stretchesToFit(sightings, trace_.device.profile);
  SimTime total = 0;
  SimTime amiss = 0;
  for (size_t index = 0; index < ids.size(); ++index) {
    const Sighting& seen = sightings[index];
    const SimTime before = seen.cost.wavesAlone();
    const double stretch = std::clamp(stretches[index], 1 / kLargestStretch, kLargestStretch);
    const SimTime after = std::min(seen.end - seen.start, before * stretch);
    source.times.byOperation[number(ids[index])] = seen.cost.latency + after;
    source.times.doubts[number(ids[index])] =
        std::max(source.times.doubts[number(ids[index])], static_cast<float>(kDoubtOfFit * after));
    source.times.lostToSharing += before - after;
    total += before;
    amiss += std::abs(after - before);
  }
  return amiss <= kCloseFit * total;
}

bool Measurements::waitsForPeers(const Operation& operation) const {
  const auto* launch = operation.as<Launch>();
  return launch != nullptr && waitsForPeers_[number(launch->function)];
}

CopyEngine Measurements::engineFor(OperationId operation) const {
  const bool overtook = !empty() && sources_.front().times.overtakingCopies.contains(operation);
  return overtook ? CopyEngine::none : engineOf(trace_[operation]);
}

std::optional<Sample> Measurements::timeOf(OperationId operation) const {
  for (const Source& source : sources_) {
    if (const SimTime time = source.times.byOperation[number(operation)]; time > 0)
      return Sample{{}, time, source.times.doubts[number(operation)]};
  }
  return std::nullopt;
}

// One sample for each footprint, from the best run that has it.
std::optional<MeasuredKernel> Measurements::kernel(OperationId operation, const Grid& grid) const {
  std::vector<Sample> samples;
  for (const Source& source : sources_) {
    const SimTime time = source.times.byOperation[number(operation)];
    const auto footprint = time > 0 ? footprintOf(grid, source.partitions[operation]) : std::nullopt;
    if (!footprint || std::ranges::find(samples, *footprint, &Sample::footprint) != samples.end()) continue;
    const auto narrower =
        std::ranges::find_if(samples, [&](const Sample& one) { return one.footprint.sms < footprint->sms; });
    // More SMs do not make a kernel so much slower, so something interrupted it.
    if (source.origin == RunOrigin::recording && narrower != samples.end() && time > kMostOnMoreSms * narrower->time)
      continue;
    const auto interruption = source.times.interruptions.find(operation);
    samples.insert(narrower, {*footprint, time, source.times.doubts[number(operation)],
                              interruption != source.times.interruptions.end() ? interruption->second : 0});
  }
  const std::optional<Footprint> onWholeGpu = footprintOf(grid, wholeGpu_);
  if (samples.empty() || !onWholeGpu) return std::nullopt;
  return MeasuredKernel{.grid = grid,
                        .onWholeGpu = *onWholeGpu,
                        .samples = std::move(samples),
                        .gap = gapBefore(trace_[operation]),
                        .bytesInReach = bytesInReach_[number(operation)],
                        .constants = &constants_};
}

SimTime Measurements::lostToSharing(size_t sms) const {
  const auto distance = [&](const Source& source) {
    const size_t measured = source.partitions.usual().smCount();
    return std::max(measured, sms) - std::min(measured, sms);
  };
  return empty() ? 0 : std::ranges::min_element(sources_, {}, distance)->times.lostToSharing;
}

Notes Measurements::notes() const {
  Notes notes;
  if (!sources_.empty() && !sources_.front().times.guessedGraphs.empty())
    notes.push_back(diagnostics::graphNodesGuessed());
  if (!sources_.empty() && !sources_.front().times.interruptions.empty())
    notes.push_back(diagnostics::launchesLookInterrupted(sources_.front().times.interruptions.size()));
  if (schedule_ && schedule_->earlyStarts > 0)
    notes.push_back(diagnostics::launchesStartedEarly(schedule_->earlyStarts));
  if (unusedRuns_ > 0) notes.push_back(diagnostics::measuredRunsUnused(unusedRuns_));
  return notes;
}

}  // namespace gpurr::sim
