#include "replayer/hardware/measurement.h"

#include "support/diagnostics.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

using Kind = Passes::Kind;

// Beyond the least number of passes that a spread needs.
constexpr Nanoseconds kMostTimeForMorePasses = std::chrono::seconds(20);
constexpr Nanoseconds kBetweenClockSamples = std::chrono::milliseconds(50);

}  // namespace

Measurement::Measurement(const Machine& machine, const Plan& plan, LoadedTrace& loaded, const HardwareOptions& options)
    : machine_(machine),
      plan_(plan),
      options_(options),
      described_(machine.describe(plan)),
      passes_(machine, plan, loaded),
      verifier_(std::in_place, plan),
      run_{described_} {
  // A profiler would measure every pass, and warms up by itself.
  if (!options.withQmds) return;
  passes_.run(Kind::plain, verifier_->observer());
  passes_.uploadGraphs();
  passes_.run(Kind::timed);  // hashing has let the GPU go idle
}

void Measurement::timeOnce(bool isVerified) {
  run_.repetitions.push_back(
      passes_.run(options_.withQmds ? Kind::timed : Kind::profiled, isVerified ? verifier_->observer() : Observer()));
  if (std::chrono::steady_clock::now() - lastSample_ < kBetweenClockSamples && run_.repetitions.size() > 1) return;
  machine_.sampleClocks(run_.info.conditions);
  lastSample_ = std::chrono::steady_clock::now();
}

Verifier& Measurement::settle() {
  const auto deadline = std::chrono::steady_clock::now() + kMostTimeForMorePasses;
  const auto mayGoOn = [&] {
    return verifier_->passes() < Spread::kLeastReplays || std::chrono::steady_clock::now() < deadline;
  };
  while (!isSettled_ && mayGoOn()) {
    const size_t wanted = verifier_->passesWanted();
    if (verifier_->passes() >= wanted) break;
    // Streams meet each other in different orders, depending on how far ahead their work is queued.
    const std::array kinds = {options_.withQmds ? Kind::timed : Kind::plain, Kind::plain, Kind::spaced};
    while (verifier_->passes() < wanted && mayGoOn())
      passes_.run(kinds[verifier_->passes() % kinds.size()], verifier_->observer());
  }
  isSettled_ = true;
  return *verifier_;
}

void Measurement::forgetResults() {
  verifier_.emplace(plan_);
  isSettled_ = false;
}

Run Measurement::conclude(bool searchesForNondeterminism) {
  Run run = std::exchange(run_, {described_});
  run.qmds = passes_.runner().qmds();
  passes_.addNotes(run.info.notes);
  const auto [issuing, steps] = passes_.runner().issuing();
  if (steps > 0) run.info.conditions.issueTime = issuing / steps;
  if (const std::vector<std::string> reasons = run.info.conditions.throttling(); !reasons.empty()) {
    run.info.notes.push_back(diagnostics::throttled(joined(reasons, " and "), run.info.conditions.smClockMhz));
  }
  addVerdict(run.info, searchesForNondeterminism);
  return run;
}

void Measurement::addVerdict(RunInfo& info, bool searches) {
  const Verification& memory = info.memory.emplace(settle().conclude(info.notes));
  if (!searches || memory.varying() == 0) return;
  if (!culprit_) {
    const std::optional<StepId> step = passes_.findNondeterministicStep();
    culprit_ = step ? diagnostics::firstToVary(describeWork(plan_.trace, plan_[*step].operation))
                    : diagnostics::noLaunchSeenToVary();
  }
  info.notes.push_back(*culprit_);
}

void Measurement::addPlacement(Run& run) {
  passes_.run(Kind::timed);  // brings the stubs into the caches
  Verifier withStubs(plan_);
  run.info.placementPass = passes_.run(Kind::timed, withStubs.observer()).total();
  run.placement = watcher_->takePlacement();
  if (!verifier_->isExact() || !withStubs.differs()) return;
  run.info.notes.push_back(diagnostics::differsOnlyWithStubs());
  run.info.memory = withStubs.conclude(run.info.notes);
}

}  // namespace gpurr::inline replayer
