#include "replayer/hardware/passes.h"

#include <algorithm>
#include <numeric>

#include "support/text.h"

namespace gpurr {

Passes::Passes(const Driver& driver, const Plan& plan, const AddressSpace& addresses, bool withQmds, Progress& progress)
    : plan_(plan),
      trace_(plan.trace),
      progress_(progress),
      batches_(splitIntoBatches(plan)),
      textures_(driver, trace_),
      code_(driver, trace_, plan.device.profile),
      issuer_(driver, addresses, code_),
      editor_(driver, plan.device, withQmds),
      runner_(driver, plan, issuer_, editor_, progress),
      staging_(allocatePinned(driver, std::ranges::max(batches_, {}, &Batch::stagingBytes).stagingBytes + 1)),
      memory_(driver, trace_, code_, progress) {}

template <class Visit>
void Passes::forEachStaged(const Batch& batch, bool (Copy::*isWanted)() const, const Visit& visit) {
  for (size_t index = 0; index < batch.steps.size(); ++index) {
    const OperationId id = batch.steps[index].operation;
    const auto* copy = trace_[id].template as<Copy>();
    if (copy == nullptr || !(copy->*isWanted)()) continue;
    progress_.pause();
    visit(id, staging_.get().subspan(batch.stagingOffsets[index], copy->extent.bytes()));
  }
}

void Passes::prepare(const Batch& batch, Verifier* verifier) {
  for (const OperationId id : batch.before) {
    if (const auto* allocate = trace_[id].as<Allocate>()) memory_.initialise(allocate->allocation);
    const auto* check = trace_[id].as<Check>();
    if (check != nullptr && verifier != nullptr) verifier->observe(id, memory_.digest(check->allocation));
  }
  forEachStaged(batch, &Copy::isUpload, [&](OperationId id, MutableBytes staged) {
    trace_.blobs->read(trace_.hostBytes.at(id), staged);
    code_.toReplay(staged);
  });
}

Repetition Passes::runUpTo(size_t steps, Start start, Verifier* verifier) {
  memory_.restoreWindowStart();
  Repetition times;
  for (Batch batch : batches_) {
    if (number(batch.first) > steps) break;
    batch.steps = batch.steps.first(std::min(batch.steps.size(), steps - number(batch.first)));
    prepare(batch, verifier);
    const Nanoseconds base = times.total();
    const std::vector<Interval> intervals = runner_.run(batch, addressOf(staging_.get().data()), start);
    for (size_t index = 0; index < intervals.size() && batch.isTimed; ++index) {
      times.set(batch.steps[index].operation, {base + intervals[index].start, base + intervals[index].end});
    }
    if (verifier == nullptr) continue;
    forEachStaged(batch, &Copy::isDownload, [&](OperationId id, MutableBytes staged) {
      code_.toRecording(staged);
      verifier->observe(id, digestOf(staged));
    });
  }
  return times;
}

bool Passes::variesAfter(size_t steps) {
  constexpr int kPasses = 3;
  std::vector<Content> first;
  for (int pass = 0; pass < kPasses; ++pass) {
    runUpTo(steps, Start::held, nullptr);
    std::vector<Content> digests = memory_.digestInitialised();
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
    const bool varies = variesAfter(middle);
    (varies ? varying : same) = middle;
    seenToVary = seenToVary || varies;
  }
  return varying > 0 && (seenToVary || variesAfter(varying)) ? std::optional(static_cast<StepId>(same)) : std::nullopt;
}

void Passes::addNotes(std::vector<std::string>& notes) const {
  const auto any = [](const auto& items, const auto& test) { return std::ranges::any_of(items, test); };
  if (code_.hasPatched())
    notes.emplace_back("pointers into module globals were patched, since the driver put those elsewhere");
  if (any(trace_.allocations, [](const Allocation& one) { return one.kind == Allocation::Kind::managed; })) {
    notes.emplace_back("managed memory is replayed as device memory, so its migrations take no time");
  }
  if (any(trace_.operations, &Operation::isGraphNode)) {
    notes.emplace_back("the nodes of graphs are launched into streams, which widens the gap before each by about 1 us");
  }
  if (runner_.expiredHolds() > 0) {
    notes.push_back(format("the host was too slow to queue {} in time, so the times include gaps",
                           counted(runner_.expiredHolds(), "batch", "batches")));
  }
}

}  // namespace gpurr
