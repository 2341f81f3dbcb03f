#include "tests/replayer/simulator/corpus/programs.h"

#include <filesystem>
#include <ranges>
#include <set>

#include "replayer/simulator/simulator.h"
#include "support/error.h"
#include "support/format.h"
#include "tests/support/h100.h"

namespace gpurr::test {
namespace {

Plan planFor(const Trace& trace, const std::string& partition, bool isPaced = false) {
  PlanRequest request{.isPaced = isPaced, .widens = true};
  request.partitions.add(PartitionRules::Rule::Level::everything, partition);
  return makePlan(trace, trace.device, request);
}

// Some kernels of a replay had the whole GPU, since their blocks may wait for each other.
Plan planLike(const Run& replay, const Trace& trace) {
  PlanRequest request{.widens = true};
  for (const Grant& grant : replay.info.grants)
    request.partitions.add({grant.selector, PartitionSpec(grant.partition)});
  return makePlan(trace, trace.device, request);
}

std::string partitionOf(const Run& replay) { return replay.info.partition.substr(0, replay.info.partition.find(' ')); }

double totalOf(const Run& run) { return sim::asSimTime(run.typical()->total()); }

// Launches of one function and size err alike.
std::vector<double> errorsOfKernels(const Run& run, const Run& replay, const Trace& trace) {
  std::map<std::pair<FunctionId, uint64_t>, double> errors;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const std::optional<Interval> ours = (*run.typical())[id];
    const std::optional<Interval> theirs = (*replay.typical())[id];
    if (const auto* launch = operation.as<Launch>(); launch != nullptr && ours && theirs)
      errors[{launch->function, launch->grid.volume()}] +=
          sim::asSimTime(ours->duration() - theirs->duration()) / totalOf(replay);
  });
  const auto values = errors | std::views::values;
  return {values.begin(), values.end()};
}

Prediction predictionOf(const Run& replay, const Trace& trace, const sim::Measurements& measurements) {
  const Run run = sim::simulate(planLike(replay, trace), measurements, sim::Placement::omit);
  return {partitionOf(replay), totalOf(run) / totalOf(replay) - 1, run.info.expectedError,
          errorsOfKernels(run, replay, trace)};
}

Trace recordingIn(const std::string& path) {
  Trace trace = loadTrace(File::openToRead(path));
  std::erase_if(trace.runs, [](const Run& run) { return run.info.origin != RunOrigin::recording; });
  return trace;
}

}  // namespace

CorpusProgram::CorpusProgram(const std::string& path)
    : name_(std::filesystem::path(path).stem()), replays_(loadTrace(File::openToRead(path)).runs) {
  std::erase_if(replays_, [](const Run& run) { return run.info.origin != RunOrigin::hardware; });
  const auto with = [&](Trace trace, std::string_view partition) {
    const auto replay = std::ranges::find_if(replays_, [&](const Run& run) { return partitionOf(run) == partition; });
    if (replay == replays_.end()) throw badInput("{} has no hardware replay under {}", path, partition);
    trace.runs.push_back(*replay);
    return trace;
  };
  const Trace& recorded = known_[Given::recording] = recordingIn(path);
  known_[Given::oneMaskedReplay] = with(recorded, kCalibratingRun);
  known_[Given::bothReplays] = with(with(recorded, "all"), kCalibratingRun);
}

std::vector<Prediction> CorpusProgram::predict(Given given, const sim::Constants& constants) const {
  const Trace& trace = known_.at(given);
  const sim::Measurements measurements(planFor(trace, "all"), constants);
  std::vector<Prediction> predictions;
  for (const Run& replay : replays_) {
    const std::string partition = partitionOf(replay);
    const auto isThis = [&](const Run& run) {
      return run.info.origin == RunOrigin::hardware && partitionOf(run) == partition;
    };
    if (std::ranges::any_of(trace.runs, isThis)) continue;
    predictions.push_back(predictionOf(replay, trace, measurements));
  }
  return predictions;
}

std::vector<Prediction> CorpusProgram::predictFromOtherReplays(const sim::Constants& constants) const {
  std::vector<Prediction> predictions;
  for (const Run& replay : replays_) {
    Trace trace = known_.at(Given::recording);
    std::ranges::copy_if(replays_, std::back_inserter(trace.runs), [&](const Run& other) { return &other != &replay; });
    predictions.push_back(predictionOf(replay, trace, sim::Measurements(planFor(trace, "all"), constants)));
  }
  return predictions;
}

std::vector<CorpusProgram> corpusPrograms() {
  std::set<std::filesystem::path> paths;
  for (const char* folder : {"tests/data/h100/corpus/programs", "tests/data/h100/corpus/probes"})
    paths.insert(std::filesystem::directory_iterator(sourcePath(folder)), {});
  for (const std::string_view sample : {"heat", "resnet50", "llama_prefill"})
    paths.insert(sourcePath(format("traces/samples/{}.gpurr", sample)));
  return {paths.begin(), paths.end()};
}

Prediction pacedSlowdown(const std::string& path, const std::string& partition, double live,
                         const sim::Constants& constants) {
  const Trace trace = recordingIn(path);
  const Plan whole = planFor(trace, "all", true);
  const sim::Measurements measurements(whole, constants);
  const Run masked = sim::simulate(planFor(trace, partition, true), measurements, sim::Placement::omit);
  const double slowdown = totalOf(masked) / totalOf(sim::simulate(whole, measurements, sim::Placement::omit));
  return {partition, slowdown / live - 1, masked.info.expectedError};
}

}  // namespace gpurr::test
