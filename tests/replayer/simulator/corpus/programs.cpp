#include "tests/replayer/simulator/corpus/programs.h"

#include <filesystem>
#include <set>

#include "replayer/simulator/simulator.h"
#include "support/error.h"
#include "tests/support/h100.h"

namespace gpurr::test {
namespace {

Plan planFor(const Trace& trace, const std::string& partition, bool isPaced = false) {
  PlanRequest request{.isPaced = isPaced};
  request.partitions.add(PartitionRules::Rule::Level::everything, partition);
  return makePlan(trace, trace.device, request);
}

double totalOf(const Run& run) { return sim::asSimTime(run.typical()->total()); }

double errorOfLaunches(const Run& run, const Run& replay) {
  Nanoseconds amiss{};
  Nanoseconds total{};
  const Repetition& predicted = *run.typical();
  const Repetition& measured = *replay.typical();
  for (uint64_t index = 0; index < measured.intervals().size(); ++index) {
    const std::optional<Interval> ours = predicted[OperationId{index}];
    const std::optional<Interval> theirs = measured[OperationId{index}];
    if (!ours || !theirs) continue;
    amiss += std::chrono::abs(ours->duration() - theirs->duration());
    total += theirs->duration();
  }
  return sim::asSimTime(amiss) / sim::asSimTime(total);
}

}  // namespace

CorpusProgram::CorpusProgram(const std::string& path, bool builtTheModel)
    : name_(std::filesystem::path(path).stem()),
      builtTheModel_(builtTheModel),
      recorded_(loadTrace(File::openToRead(path))) {
  std::ranges::copy_if(recorded_.runs, std::back_inserter(replays_),
                       [](const Run& run) { return run.info.origin == RunOrigin::hardware; });
  std::erase_if(recorded_.runs, [](const Run& run) { return run.info.origin != RunOrigin::recording; });
  const auto calibrating =
      std::ranges::find_if(replays_, [](const Run& run) { return run.info.partition == kCalibratingRun; });
  if (calibrating == replays_.end()) throw badInput("{} has no hardware replay under {}", path, kCalibratingRun);
  calibrated_ = recorded_;
  calibrated_.runs.push_back(*calibrating);
}

std::vector<Prediction> CorpusProgram::predict(Given given, const sim::Constants& constants) const {
  const Trace& trace = given == Given::recording ? recorded_ : calibrated_;
  const sim::Measurements measurements(planFor(trace, "all"), constants);
  std::vector<Prediction> predictions;
  for (const Run& replay : replays_) {
    const std::string& partition = replay.info.partition;
    if (given == Given::oneRunToo && partition == kCalibratingRun) continue;
    const Run run = sim::simulate(planFor(trace, partition), measurements, sim::Placement::omit);
    predictions.push_back(
        {partition, totalOf(run) / totalOf(replay) - 1, run.info.expectedError, errorOfLaunches(run, replay)});
  }
  return predictions;
}

double CorpusProgram::pacedSlowdown(const std::string& partition, const sim::Constants& constants) const {
  const Plan whole = planFor(recorded_, "all", true);
  const sim::Measurements measurements(whole, constants);
  return totalOf(sim::simulate(planFor(recorded_, partition, true), measurements, sim::Placement::omit)) /
         totalOf(sim::simulate(whole, measurements, sim::Placement::omit));
}

std::vector<CorpusProgram> loadCorpus() {
  const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator(sourcePath("tests/data/h100/corpus")),
                                              {});
  std::vector<CorpusProgram> corpus;
  corpus.reserve(paths.size());
  for (const std::filesystem::path& path : paths) corpus.emplace_back(path, false);
  corpus.emplace_back(sourcePath("traces/samples/heat.gpurr"), false);
  corpus.emplace_back(sourcePath("traces/samples/resnet50.gpurr"), true);
  corpus.emplace_back(sourcePath("traces/samples/llama_prefill.gpurr"), true);
  return corpus;
}

}  // namespace gpurr::test
