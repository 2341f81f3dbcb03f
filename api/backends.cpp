#include "api/backends.h"

#include "replayer/hardware/hardware_backend.h"
#include "replayer/simulator/simulator_backend.h"
#include "support/diagnostics.h"
#include "support/options.h"

namespace gpurr::api {
namespace {

using Kind = BackendChoice::Kind;

std::unique_ptr<LoadedJob> simulateInstead(const Job& job, const Trace& trace, const Phrase& why,
                                           const Context& context) {
  context.note(diagnostics::fellBackToSimulator(trace.name, why));
  return sim::SimulatorBackend().load(job);
}

// Moves to the simulator if this machine cannot run the job. After the first result it stays where it is, so that the
// runs of one job can be compared with each other.
class JobWithFallback : public LoadedJob {
 public:
  JobWithFallback(const Job& job, const HardwareOptions& options, const Context& context)
      : LoadedJob(job), context_(context), loaded_(HardwareBackend(options).load(job)) {}

  const Device& device() override {
    return attempt([&]() -> const Device& { return loaded_->device(); });
  }
  void prepare(std::span<const Setting> settings) override {
    attempt([&] { loaded_->prepare(settings); });
  }
  Result run(const Setting& setting) override {
    Result result = attempt([&] { return loaded_->run(setting); });
    isSettled_ = true;
    return result;
  }

 private:
  template <class Action>
  std::invoke_result_t<Action> attempt(const Action& action) {
    try {
      return action();
    } catch (const Error& error) {
      if (isSettled_ || error.kind() != ErrorKind::unavailable) throw;
      loaded_ = simulateInstead(job(), *job().members.front().trace, error.message(), context_);
      isSettled_ = true;
    }
    return action();
  }

  const Context& context_;
  std::unique_ptr<LoadedJob> loaded_;
  bool isSettled_ = false;
};

class JobWithProgress : public LoadedJob {
 public:
  JobWithProgress(std::unique_ptr<LoadedJob> loaded, const Context& context)
      : LoadedJob(loaded->job()), context_(context), loaded_(std::move(loaded)) {}

  const Device& device() override { return loaded_->device(); }
  void prepare(std::span<const Setting> settings) override {
    planned_ = done_ + settings.size();
    context_.onProgress(done_, planned_);
    loaded_->prepare(settings);
  }
  Result run(const Setting& setting) override {
    Result result = loaded_->run(setting);
    planned_ = std::max(planned_, ++done_);
    context_.onProgress(done_, planned_);
    return result;
  }

 private:
  const Context& context_;
  std::unique_ptr<LoadedJob> loaded_;
  size_t done_ = 0;
  size_t planned_ = 0;
};

std::unique_ptr<LoadedJob> loadOnChosen(const Job& job, const BackendChoice& choice, const Context& context) {
  if (choice.own != nullptr) return choice.own->load(job);
  const bool hasHardwareOptions = choice.hardware.mechanism || !choice.hardware.withQmds;
  if (choice.device && choice.kind == Kind::hardware)
    throw badInput(phrase("{} is for the simulator, not for {}", Option::device, Phrase(Option::backend, "hw")));
  if (choice.device || choice.kind == Kind::simulator) {
    if (hasHardwareOptions)
      throw badInput(phrase("{} and {} are for hardware, not for the simulator", Option::mechanism, Option::noQmd));
    return sim::SimulatorBackend(choice.device).load(job);
  }
  if (choice.kind == Kind::hardware || hasHardwareOptions) return HardwareBackend(choice.hardware).load(job);

  requireWellFormed(job);
  for (const Member& member : job.members) {
    if (const auto why = whyNotReplayable(*member.trace)) return simulateInstead(job, *member.trace, *why, context);
  }
  return std::make_unique<JobWithFallback>(job, choice.hardware, context);
}

}  // namespace

std::unique_ptr<LoadedJob> load(const Job& job, const BackendChoice& choice, const Context& context) {
  std::unique_ptr<LoadedJob> loaded = loadOnChosen(job, choice, context);
  if (!context.onProgress) return loaded;
  return std::make_unique<JobWithProgress>(std::move(loaded), context);
}

}  // namespace gpurr::api
