#include "replayer/hardware/hardware_backend.h"

#include "replayer/fault.h"
#include "replayer/hardware/load/displacement.h"
#include "replayer/hardware/worker/worker_process.h"
#include "support/diagnostics.h"
#include "support/options.h"

namespace gpurr::inline replayer {
namespace {

// For an address that is taken. Each new process is laid out differently.
constexpr uint32_t kMostStarts = 5;

class HardwareJob : public SteppedJob {
 public:
  HardwareJob(const Job& job, const HardwareOptions& options) : SteppedJob(job), options_(options) {
    options_.mechanism = options.mechanism.value_or(Mechanism::qmd);
    mayUseGreenContexts_ = !options.mechanism;
  }

  const Device& device() override {
    if (!device_) start();
    return *device_;
  }

  void prepare(std::span<const Setting> settings) override {
    try {
      prepareWorker(settings);
    } catch (const MasksUnavailable& why) {
      if (!mayUseGreenContexts_) throw why.within("QMDs cannot be masked").advising({Option::mechanism, "green"});
      options_.mechanism = Mechanism::green;
      notesOfEveryRun_ = {diagnostics::usedGreenContexts(why.message())};
      prepareWorker(settings);
    }
  }

  Result run(const Setting& setting) override {
    Result result{measure(setting), std::exchange(diagnostics_, {})};
    for (auto& [alone, together] : result.byMember) {
      addNew(alone.info.notes, notesOfEveryRun_);
      if (job().protocol == Protocol::sideBySide) addNew(together.info.notes, notesOfEveryRun_);
    }
    return result;
  }

  StepReply step(const StepRequest& request) override {
    if (!worker_ || prepared_.empty()) throw bug("a job was stepped without being prepared");
    return ask<StepReply>(request);
  }

 private:
  // After a failure the state of the GPU is unknown, so the next request gets a new worker.
  template <class Answer>
  Answer ask(const worker::Request& request) {
    try {
      return worker_->ask<Answer>(request);
    } catch (...) {
      worker_.reset();
      throw;
    }
  }

  uint32_t indexOnceReady(const Setting& setting) {
    if (!worker_ || std::ranges::find(prepared_, setting) == prepared_.end()) prepare({&setting, 1});
    return static_cast<uint32_t>(std::ranges::find(prepared_, setting) - prepared_.begin());
  }

  std::vector<MemberRuns> measure(const Setting& setting) {
    try {
      return ask<worker::Ran>(worker::RunPrepared{indexOnceReady(setting)}).byMember;
    } catch (const KernelFault& faulted) {
      // This throws the fault again with one suspect, unless it takes a race.
      if (faulted.fault().suspects.size() > 1 && options_.searchesForNondeterminism)
        ask<worker::Ran>(worker::RunPrepared{indexOnceReady(setting), /*stepsThrough=*/true});
      throw;
    }
  }

  void start() {
    prepared_.clear();
    for (uint32_t starts = 1;; ++starts) {
      try {
        worker_.reset();
        worker_ = std::make_unique<worker::WorkerProcess>(job(), options_.watchdog);
        device_ = ask<worker::Found>(worker_->loadRequest(options_)).discovery.device;
        if (starts > 1) diagnostics_.push_back(diagnostics::workerRestarted(starts));
        return;
      } catch (const AddressTaken&) {
        if (starts == kMostStarts) throw;
      }
    }
  }

  // A worker takes the QMD callback once it has made its first green contexts, and can then make no more.
  void prepareWorker(std::span<const Setting> settings) {
    if (!worker_ || (options_.mechanism == Mechanism::green && options_.withQmds && !prepared_.empty())) start();
    prepared_.assign(settings.begin(), settings.end());
    ask<worker::Prepared>(worker::Prepare{prepared_});
  }

  HardwareOptions options_;
  bool mayUseGreenContexts_;
  std::unique_ptr<worker::WorkerProcess> worker_;
  std::optional<Device> device_;
  std::vector<Setting> prepared_;
  Notes notesOfEveryRun_;
  Notes diagnostics_;
};

}  // namespace

std::unique_ptr<SteppedJob> HardwareBackend::loadForStepping(const Job& job) const {
  if (job.protocol == Protocol::ranks)
    throw badInput("only the simulator runs the ranks of a job together").advising("one rank's trace at a time");
  auto loaded = std::make_unique<HardwareJob>(job, options_);
  if (!options_.withQmds && job.keepsPlacement)
    throw badInput(phrase("{} needs QMDs, so it cannot be used with {}", Option::placement, Option::noQmd));
  for (const Member& member : job.members) requireReplayable(*member.trace);
  displacementsFor(job);  // refuses members that collide before a GPU is touched
  return loaded;
}

Discovery discoverHardware() {
  return worker::WorkerProcess({}, HardwareOptions().watchdog).ask<worker::Found>(worker::Discover()).discovery;
}

}  // namespace gpurr::inline replayer
