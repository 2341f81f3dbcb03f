#include "replayer/hardware/worker/session.h"

#include "replayer/hardware/protocols.h"

namespace gpurr::inline replayer::worker {
namespace {

Trace inheritedTrace(size_t member, const Load::Source& source) {
  Trace trace = loadTrace(File(workloadDescriptorOf(member), source.name));
  auto blobs = std::make_shared<BlobStore>(File(blobsDescriptorOf(member), source.name));
  for (const uint64_t offset : source.blobOffsets) blobs->add(blobs->chunks().chunkAt(offset));
  for (const Bytes& bytes : source.blobsInMemory) blobs->keep(bytes);
  trace.blobs = std::move(blobs);
  return trace;
}

}  // namespace

Session::~Session() {
  stepper_.reset();
  while (!loaded_.empty()) loaded_.pop_back();
  for (Progress& progress : progress_) progress.startUp();
}

Reply Session::answer(const Request& request) {
  Reply reply = std::visit(
      Overloaded{[&](Discover) -> Reply { return discover(); }, [&](const Load& job) -> Reply { return load(job); },
                 [&](const Prepare& next) -> Reply { return prepare(next.settings); },
                 [&](const StepRequest& next) -> Reply { return step(next); },
                 [&](RunPrepared setting) -> Reply { return run(setting); }},
      request);
  for (Progress& progress : progress_) progress.pause();
  return reply;
}

Found Session::discover() {
  progress_.front().startUp();
  return {discoverFirstGpu()};
}

Found Session::load(const Load& load) {
  job_ = load.job;
  options_ = load.options;
  for (size_t member = 0; member < job_.members.size(); ++member)
    job_.members[member].trace = &traces_.emplace_back(inheritedTrace(member, load.sources[member]));

  progress_.front().startUp();
  displacements_ = displacementsFor(job_);
  const Machine& machine = machine_.emplace(tenantsOf(job_, {}), displacements_, options_, progress_.front());
  return {machine.discovery()};
}

// Plans come first, so that a launch which cannot run is refused before any code or memory is loaded.
Prepared Session::prepare(const std::vector<Setting>& settings) {
  Machine& machine = machine_.value();
  stepper_.reset();
  plans_.clear();
  for (const Setting& setting : settings) plans_.push_back(machine.plan(tenantsOf(job_, setting)));
  machine.finishPlanning();
  for (size_t setting = 0; setting < plans_.size() && job_.keepsPlacement; ++setting)
    requirePlacementFitsInMemory(plans_[setting]);
  if (job_.keepsPlacement && !machine.hasTimestamps())
    throw unavailable("blocks cannot be watched without this GPU's QMDs");

  for (size_t member = loaded_.size(); member < traces_.size(); ++member) {
    // Interleaved members are one workload, so they share its texture objects.
    const LoadedTrace* first = member > 0 && job_.protocol == Protocol::interleaved ? &loaded_.front() : nullptr;
    loaded_.emplace_back(machine, traces_[member], displacements_[member], progress_[member], first);
  }
  return {};
}

Ran Session::run(RunPrepared request) {
  stepper_.reset();
  const Bench bench{job_, options_, machine_.value(), plans_.at(request.index), loaded_};
  if (!request.stepsThrough) return {measure(bench)};
  stepThrough(bench);
  return {};
}

StepReply Session::step(const StepRequest& request) {
  if (!stepper_) stepper_.emplace(machine_.value(), plans_, loaded_);
  return stepper_->answer(request);
}

}  // namespace gpurr::inline replayer::worker
