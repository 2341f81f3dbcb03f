#include "replayer/hardware/passes.h"

#include <algorithm>
#include <numeric>

#include "support/diagnostics.h"
#include "support/units.h"

namespace gpurr::inline replayer {
namespace {

// There is a limit, since a step may be waiting for one that is yet to be issued.
Nanoseconds spacingOf(Passes::Kind kind) {
  using namespace std::chrono_literals;
  if (kind == Passes::Kind::stepwise) return 1s;
  return kind == Passes::Kind::spaced ? 2ms : 0ms;
}

}  // namespace

Passes::Passes(const Machine& machine, const Plan& plan, LoadedTrace& loaded)
    : driver_(machine.driver()),
      plan_(plan),
      trace_(plan.trace),
      loaded_(loaded),
      batches_(splitIntoBatches(plan)),
      timedStart_(std::ranges::find_if(plan.steps, &Step::isTimed) - plan.steps.begin()),
      timedEnd_(plan.steps.rend() - std::ranges::find_if(plan.steps.rbegin(), plan.steps.rend(), &Step::isTimed)),
      runner_(machine, plan, loaded),
      staging_(allocatePinned(driver_, std::ranges::max(batches_, {}, &Batch::stagingBytes).stagingBytes + 1)) {}

template <class Visit>
void Passes::forEachStaged(const Batch& batch, bool (Copy::*isWanted)() const, const Visit& visit) {
  for (size_t index = 0; index < batch.steps.size(); ++index) {
    const OperationId id = batch.steps[index].operation;
    const auto* copy = trace_[id].template as<Copy>();
    if (copy == nullptr || !(copy->*isWanted)()) continue;
    visit(id, staging_.get().subspan(batch.stagingOffsets[index], copy->extent.bytes()));
  }
}

void Passes::prepare(const Batch& batch, const Observer& observer) {
  for (const OperationId id : batch.before) {
    trace_[id].visit([&](const Allocate& allocate) { loaded_.memory.initialise(allocate.allocation); },
                     [&](const Free& free) { loaded_.code.noteFreed(free.allocation); },
                     [&](const Check& check) {
                       const auto read = [&](size_t piece) { return loaded_.memory.read(check.allocation, piece); };
                       if (observer) observer({id, loaded_.memory.digest(check.allocation), read});
                     },
                     [](const OneOf<Launch, Copy, Fill, RecordEvent, WaitForEvent, HostWait, GraphLaunch> auto&) {});
  }
  forEachStaged(batch, &Copy::isUpload,
                [&](OperationId id, MutableBytes staged) { loaded_.stageUpload(trace_, id, staged); });
}

Repetition Passes::run(Kind kind, const Observer& observer) {
  if (observer || !checkpoint_) return runUpTo(observer ? plan_.steps.size() : timedEnd_, kind, observer);
  returnToFirstTimed();
  return runSteps(timedStart_, timedEnd_, kind, {});
}

void Passes::skipSetUp() {
  if (timedStart_ == 0 || timedStart_ >= timedEnd_) return;
  runUpTo(timedStart_, Kind::plain, {});
  checkpoint_.emplace(driver_, loaded_.memory.changedBy([&] { runSteps(timedStart_, timedEnd_, Kind::plain, {}); }));
}

void Passes::returnToFirstTimed() {
  if (!isOnlyThatChanged_) {
    runUpTo(timedStart_, Kind::plain, {});
    checkpoint_.value().save();
    isOnlyThatChanged_ = true;
    return;
  }
  checkpoint_.value().restore();
  loaded_.code.beginPass();
  for (const Batch& batch : batches_) {
    if (number(batch.first) >= timedStart_) break;
    for (const OperationId id : batch.before) {
      if (const auto* free = trace_[id].as<Free>()) loaded_.code.noteFreed(free->allocation);
    }
  }
}

Repetition Passes::runUpTo(size_t steps, Kind kind, const Observer& observer) {
  isOnlyThatChanged_ = false;
  loaded_.code.beginPass();
  if (kind == Kind::background) {
    loaded_.memory.restoreUsualChanges();
  } else {
    loaded_.memory.restoreWindowStart();
  }
  return runSteps(0, steps, kind, observer);
}

Repetition Passes::runSteps(size_t first, size_t end, Kind kind, const Observer& observer) {
  Pacer pacer;
  Repetition times;
  for (Batch batch : batches_) {
    if (number(batch.first) < first) continue;
    if (number(batch.first) > end || (number(batch.first) == end && !observer)) break;
    batch.steps = batch.steps.first(std::min(batch.steps.size(), end - number(batch.first)));
    prepare(batch, observer);
    const Nanoseconds base = times.total();
    const std::vector<Interval> intervals = runBatch(batch, kind, pacer, base);
    for (size_t index = 0; index < intervals.size() && batch.isTimed; ++index) {
      times.set(batch.steps[index].operation, {base + intervals[index].start, base + intervals[index].end});
    }
    if (observer) showResults(batch, observer);
  }
  return times;
}

void Passes::showResults(const Batch& batch, const Observer& observer) {
  const auto show = [&](OperationId id, ByteView bytes) {
    observer({id, digestOf(bytes), [&](size_t piece) {
                const ByteView rest = bytes.subspan(piece * kPieceBytes);
                return Bytes(rest.data(), rest.data() + std::min(kPieceBytes, rest.size()));
              }});
  };
  forEachStaged(batch, &Copy::isDownload, [&](OperationId id, MutableBytes staged) {
    loaded_.code.toRecording(staged);
    show(id, staged);
  });
  for (const Step& step : batch.steps) {
    const auto standIn = trace_.standIns.find(step.operation);
    if (standIn != trace_.standIns.end() && standIn->second.input.size > 0)
      show(step.operation, runner_.standIns().inputsOf(step.operation));
  }
}

std::vector<Interval> Passes::runBatch(const Batch& batch, Kind kind, Pacer& pacer, Nanoseconds passTime) {
  const bool isPaced = !plan_.pacing.empty() && batch.isTimed &&
                       (kind == Kind::timed || kind == Kind::profiled || kind == Kind::background);
  const bool isProfiled = kind == Kind::profiled && batch.isTimed && !batch.steps.empty();
  const BatchRunner::Manner manner{.isHeld = (kind == Kind::timed || kind == Kind::cutShort) && !isPaced,
                                   .usesGraphs = kind == Kind::timed || kind == Kind::background,
                                   .spacing = spacingOf(kind),
                                   .pacer = isPaced ? &pacer : nullptr,
                                   .passTime = passTime};
  if (!batch.steps.empty()) loaded_.memory.noteWork();
  if (isProfiled) driver_.profilerStart.attempt();
  std::vector<Interval> intervals = runner_.run(batch, addressOf(staging_.get().data()), manner);
  if (isProfiled) driver_.profilerStop.attempt();
  return intervals;
}

bool Passes::variesAfter(size_t steps) {
  constexpr int kPasses = 3;
  std::vector<Content> first;
  for (int pass = 0; pass < kPasses; ++pass) {
    runUpTo(steps, Kind::cutShort, {});
    std::vector<Content> digests = loaded_.memory.digestInitialised();
    if (pass > 0 && digests != first) return true;
    first = std::move(digests);
  }
  return false;
}

// Later work may overwrite a difference, so this need not be the very first such step.
std::optional<StepId> Passes::findNondeterministicStep() {
  size_t same = 0;
  size_t varying = plan_.steps.size();
  bool seenToVary = false;
  while (varying - same > 1) {
    const size_t middle = std::midpoint(same, varying);
    if (variesAfter(middle)) {
      varying = middle;
      seenToVary = true;
    } else {
      same = middle;
    }
  }
  return varying > 0 && (seenToVary || variesAfter(varying)) ? std::optional(static_cast<StepId>(same)) : std::nullopt;
}

void Passes::addNotes(Notes& notes) const {
  if (loaded_.code.hasPatched() && !loaded_.code.isDisplaced()) notes.push_back(diagnostics::globalsPatched());
  if (std::ranges::count(trace_.allocations, Allocation::Kind::managed, &Allocation::kind) > 0)
    notes.push_back(diagnostics::managedIsOnDevice());
  const auto isKernelNode = [&](const Step& step) {
    return step.isTimed && trace_[step.operation].isGraphNode && trace_[step.operation].isLaunch();
  };
  const uint64_t alone = std::ranges::count_if(plan_.steps, isKernelNode) - runner_.stepsInGraphs();
  if (alone > 0) notes.push_back(diagnostics::nodesInStreams(alone));
  const uint64_t tooLong =
      std::ranges::count_if(plan_.holds, [](const auto& one) { return one.second > kLongestHold; });
  if (tooLong > 0) notes.push_back(diagnostics::standInsCutShort(tooLong, formatDuration(kLongestHold)));
  if (runner_.expiredHolds() > 0) notes.push_back(diagnostics::holdsExpired(runner_.expiredHolds()));
}

}  // namespace gpurr::inline replayer
