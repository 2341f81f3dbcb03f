#include "replayer/hardware/verify/verifier.h"

#include <algorithm>
#include <utility>

#include "driver/arrays.h"
#include "support/diagnostics.h"
#include "support/error.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr::inline replayer {
namespace {

constexpr size_t kMostNamed = 8;
// The chance that the recording met a rare event which no replay has is then under 1%.
constexpr size_t kMostPasses = 8 * Spread::kLeastReplays;

std::string describe(const Trace& trace, AllocationId id) {
  const Allocation& allocation = trace[id];
  if (allocation.kind == Allocation::Kind::global) return "the global " + printable(allocation.symbol);
  return format("allocation {} ({} at {:#x})", number(id), formatSize(allocation.range.size),
                number(allocation.range.start));
}

Verification::Counts& countsFor(std::optional<AllocationId> allocation, const Trace& trace,
                                Verification& verification) {
  if (!allocation) return verification.downloads;
  return trace[*allocation].kind == Allocation::Kind::global ? verification.globals : verification.allocations;
}

void addTheFirstFew(const Notes& all, diagnostics::Maker<1> noteOnTheRest, Notes& notes) {
  std::ranges::copy(std::span(all).first(std::min(all.size(), kMostNamed)), std::back_inserter(notes));
  if (all.size() > kMostNamed) notes.push_back(noteOnTheRest(all.size() - kMostNamed));
}

bool isAsAtStart(const Content& content, const Allocation& allocation) {
  return allocation.initial ? content == *allocation.initial : std::ranges::all_of(content.pieces, &Hash::isOfZeros);
}

bool leavesOutLaunches(const Plan& plan) {
  return std::cmp_less(plan.steps.size(), std::ranges::count_if(plan.trace.operations, &Operation::isWork));
}

// An array starts with such an upload.
Content firstUploadTo(DeviceAddress address, const Trace& trace) {
  for (const auto& [operation, bytes] : trace.hostBytes) {
    if (const auto* copy = trace[operation].as<Copy>(); copy != nullptr && copy->to.address == address) return bytes;
  }
  return {};
}

}  // namespace

Verifier::Verifier(const Plan& plan)
    : trace_(plan.trace), outside_(plan.trace), peers_(plan.trace), leavesOutLaunches_(leavesOutLaunches(plan)) {}

Observer Verifier::observer() {
  ++passes_;
  return [this](const CheckedResult& result) { observe(result); };
}

bool Verifier::isLeftToPeers(const CheckedResult& result) {
  const auto* check = trace_[result.operation].as<Check>();
  if (check == nullptr || !peers_.contains(check->allocation) || result.digest == check->expected) return false;
  if (!peers_.isSetUp(check->allocation) && !isAsAtStart(result.digest, trace_[check->allocation])) return false;
  leftToPeers_.insert(check->allocation);
  return true;
}

void Verifier::observe(const CheckedResult& result) {
  if (isLeftToPeers(result)) return;
  const OperationId id = result.operation;
  const OutsideWrites::Place* place = outside_.placeOf(id);
  // Most pinned memory only carries copies, and no kernel touches it.
  if (place != nullptr && !outside_.isNamed(place->allocation) && trace_[id].as<Check>() != nullptr &&
      isAsAtStart(result.digest, trace_[place->allocation])) {
    return;
  }
  Observed& observed = observed_.try_emplace(id, Observed{Samples(trace_, id)}).first->second;
  observed.raw = result.digest;
  observed.outcome.reset();
  // What a launch that was left out would have written must not pass for the host's stores.
  const Content& expected = expectedOf(trace_, id);
  if (place == nullptr || (place->followsLaunch && leavesOutLaunches_) || !trace_.blobs->holds(expected))
    return add(result, observed.samples);

  CheckedResult filledIn{id, result.digest, [&](size_t piece) {
                           Bytes bytes = result.read(piece);
                           outside_.fillIn(id, piece, readPiece(trace_, expected, piece), bytes);
                           return bytes;
                         }};
  for (size_t piece = 0; piece < expected.pieces.size(); ++piece) {
    if (result.digest.pieces[piece] != expected.pieces[piece])
      filledIn.digest.pieces[piece] = hashOfPiece(filledIn.read(piece));
  }
  observed.isInDoubt = place->followsLaunch && !trace_.gaps.none() && filledIn.digest != result.digest;
  add(filledIn, observed.samples);
}

void Verifier::add(const CheckedResult& result, Samples& samples) {
  samples.add(result, pieces_);
  anyVaries_ = anyVaries_ || samples.vary();
}

Verifier::Outcome Verifier::judge(const Samples& samples) const {
  if (samples.equalRecording()) return Outcome::identical;
  if (!samples.vary()) {
    // Atomics that lie far apart in a grid keep their order, unless another process interrupts the kernel.
    const bool isRounded = anyVaries_ && samples.kept() >= Spread::kLeastReplays &&
                           samples.judgeSpread(pieces_) == Spread::Verdict::rounded;
    return isRounded ? Outcome::rounded : Outcome::different;
  }
  if (!samples.hasRecordedBytes()) return Outcome::onlyHashed;
  if (samples.kept() < Spread::kLeastReplays) return Outcome::tooLarge;
  switch (samples.judgeSpread(pieces_)) {
    case Spread::Verdict::within: return Outcome::withinSpread;
    case Spread::Verdict::borderline: return Outcome::borderline;
    case Spread::Verdict::rounded: return Outcome::rounded;
    case Spread::Verdict::tooWide: return Outcome::tooWide;
    case Spread::Verdict::clock: return Outcome::clock;
    case Spread::Verdict::outside: break;
  }
  return Outcome::outsideSpread;
}

Verifier::Outcome Verifier::outcomeOf(OperationId operation, Observed& observed) const {
  if (observed.judgedBesideOldCode) return *observed.judgedBesideOldCode;
  if (!observed.outcome) observed.outcome = judge(observed.samples);
  if (observed.isInDoubt) return Outcome::overwritten;
  const OutsideWrites::Place* place = outside_.placeOf(operation);
  const bool mayBeOthers = place != nullptr && !(place->followsLaunch && leavesOutLaunches_);
  return *observed.outcome >= Outcome::outsideSpread && mayBeOthers ? Outcome::overwritten : *observed.outcome;
}

size_t Verifier::passesWanted() {
  if (isExact()) return passes_;
  if (passes_ < Spread::kLeastReplays || !anyVaries_) return Spread::kLeastReplays;
  const auto mayYetPass = [&](auto& entry) {
    const Outcome outcome = outcomeOf(entry.first, entry.second);
    // A few samples can grow by chance.
    return outcome == Outcome::borderline || outcome == Outcome::rounded || outcome >= Outcome::outsideSpread ||
           (outcome == Outcome::clock && passes_ < 2 * Spread::kLeastReplays);
  };
  return passes_ < kMostPasses && std::ranges::any_of(observed_, mayYetPass) ? std::min(2 * passes_, kMostPasses)
                                                                             : passes_;
}

bool Verifier::differs() const {
  return std::ranges::any_of(observed_, [](const auto& entry) {
    return !entry.second.samples.vary() && !entry.second.samples.equalRecording();
  });
}

bool Verifier::isExact() const {
  return std::ranges::all_of(observed_, [](const auto& entry) { return entry.second.samples.equalRecording(); });
}

void Verifier::judgeBeside(const Verifier& ofOldCode, const std::set<OperationId>& close) {
  for (auto& [operation, observed] : observed_) {
    const auto old = ofOldCode.observed_.find(operation);
    const bool oldIsExact = old == ofOldCode.observed_.end() || old->second.samples.equalRecording();
    // Only the old code can show which bytes of shared memory are the kernels' to write.
    const bool writesOthers = oldIsExact && old != ofOldCode.observed_.end() && old->second.raw != observed.raw;
    if (observed.samples.equalRecording() && !writesOthers) continue;
    observed.judgedBesideOldCode = close.contains(operation) ? Outcome::close : Outcome::different;
    if (!oldIsExact) observed.judgedBesideOldCode = Outcome::variesInOldCode;
  }
}

// Its stores may then have come while a kernel ran, and anything may depend on them.
bool Verifier::wasRacedByAnotherProcess() {
  return std::ranges::any_of(observed_, [this](auto& entry) {
    const OutsideWrites::Place* place = outside_.placeOf(entry.first);
    return place != nullptr && trace_[place->allocation].isShared &&
           outcomeOf(entry.first, entry.second) == Outcome::overwritten;
  });
}

Verification Verifier::conclude(Notes& notes) {
  std::multimap<Outcome, OperationId, std::greater<>> worstFirst;
  const bool excuses = !leavesOutLaunches_ && wasRacedByAnotherProcess();
  for (auto& [operation, observed] : observed_) {
    const Outcome outcome = outcomeOf(operation, observed);
    const bool isExcused = excuses && outcome >= Outcome::outsideSpread && !observed.judgedBesideOldCode;
    worstFirst.emplace(isExcused ? Outcome::raced : outcome, operation);
  }
  std::set<AllocationId> counted;
  Verification verification;
  Notes differing;
  Notes unchecked;
  for (const auto& [outcome, operation] : worstFirst) {
    // Memory that the host shares is seen many times, and counts once, with its worst outcome.
    const OutsideWrites::Place* place = outside_.placeOf(operation);
    if (place != nullptr && !counted.insert(place->allocation).second) continue;
    count(outcome, countsFor(allocationOf(operation), trace_, verification));
    if (outcome >= Outcome::borderline)
      (outcome >= Outcome::outsideSpread ? differing : unchecked).push_back(noteOn(operation, outcome));
  }
  if (const std::optional<Diagnostic> gap = whatNoResultShows(verification)) unchecked.insert(unchecked.begin(), *gap);
  verification.uncheckedParts = unchecked.size();
  if (!leftToPeers_.empty()) notes.push_back(diagnostics::peersMemoryIgnored(leftToPeers_.size()));
  addTheFirstFew(differing, diagnostics::moreResultsDiffer, notes);
  addTheFirstFew(unchecked, diagnostics::uncheckedMore, notes);
  return verification;
}

void Verifier::count(Outcome outcome, Verification::Counts& counts) {
  if (outcome == Outcome::identical) {
    ++counts.identical;
  } else if (outcome == Outcome::close) {
    ++counts.close;
  } else if (outcome >= Outcome::outsideSpread) {
    ++counts.different;
  } else {
    ++counts.nondeterministic;
    counts.withinSpread += outcome == Outcome::withinSpread ? 1 : 0;
  }
}

std::optional<AllocationId> Verifier::allocationOf(OperationId operation) const {
  if (const auto* check = trace_[operation].as<Check>()) return check->allocation;
  const OutsideWrites::Place* place = outside_.placeOf(operation);
  return place != nullptr ? std::optional(place->allocation) : std::nullopt;
}

Diagnostic Verifier::noteOn(OperationId operation, Outcome outcome) const {
  const std::optional<AllocationId> allocation = allocationOf(operation);
  const std::string name =
      allocation ? describe(trace_, *allocation)
                 : (trace_[operation].isLaunch() ? "the input of " : "") + describeWork(trace_, operation);
  const Observed& observed = observed_.at(operation);
  switch (outcome) {
    case Outcome::borderline: return diagnostics::uncheckedBorderline(name, observed.samples.kept());
    case Outcome::rounded: return diagnostics::uncheckedRounded(name, observed.samples.kept());
    case Outcome::tooWide: return diagnostics::uncheckedTooWide(name);
    case Outcome::clock: return diagnostics::uncheckedClock(name);
    case Outcome::onlyHashed: return diagnostics::uncheckedOnlyHashed(name);
    case Outcome::tooLarge: return diagnostics::uncheckedTooLarge(name, formatSize(SamplePieces::kMostBytes));
    case Outcome::overwritten: return diagnostics::uncheckedOverwritten(name);
    case Outcome::raced: return diagnostics::uncheckedRaced(name);
    case Outcome::variesInOldCode: return diagnostics::uncheckedInOldCode(name);
    case Outcome::outsideSpread: return diagnostics::resultOutsideSpread(name, observed.samples.kept());
    case Outcome::different: break;
    case Outcome::identical:
    case Outcome::close:
    case Outcome::withinSpread: throw bug("a result that passed needs no note");
  }
  const std::vector<Hash>& expected = expectedOf(trace_, operation).pieces;
  if (expected.size() == 1 || observed.raw.pieces == expected) return diagnostics::resultDiffers(name);
  return diagnostics::resultDiffersInPiece(name,
                                           std::ranges::mismatch(expected, observed.raw.pieces).in1 - expected.begin());
}

// A download of memory shows no more than the check of that memory does.
bool Verifier::showsWork(OperationId operation) const {
  if (trace_[operation].isLaunch()) return false;
  const Content& expected = expectedOf(trace_, operation);
  if (const auto* check = trace_[operation].as<Check>()) return !isAsAtStart(expected, trace_[check->allocation]);
  const DeviceAddress source = trace_[operation].as<Copy>()->from.address;
  if (source >= kFirstArrayAddress) return trace_[operation].isUntimed && expected != firstUploadTo(source, trace_);
  const auto holdsSource = [&](const Allocation& allocation) { return allocation.range.contains(source); };
  return std::ranges::none_of(trace_.allocations, holdsSource);
}

std::optional<Diagnostic> Verifier::whatNoResultShows(const Verification& verification) const {
  std::set<AllocationId> checked;
  for (const Operation& operation : trace_.operations) {
    if (const auto* check = operation.as<Check>()) checked.insert(check->allocation);
    // What a graph frees cannot be read. It is checked through the results that came from it.
    const auto* free = operation.as<Free>();
    if (free != nullptr && trace_[free->allocation].kind == Allocation::Kind::pooled) checked.insert(free->allocation);
  }
  uint64_t withoutCheck = 0;
  for (uint32_t index = 0; index < trace_.allocations.size(); ++index) {
    const AllocationId id{index};
    withoutCheck += !checked.contains(id) && (!trace_[id].isWrittenFromOutside() || outside_.isNamed(id)) ? 1 : 0;
  }
  if (withoutCheck > 0) return diagnostics::uncheckedWithoutResult(withoutCheck);
  if (observed_.empty() || verification.differs()) return std::nullopt;
  if (leavesOutLaunches_) return diagnostics::uncheckedLeftOut();
  if (std::ranges::any_of(observed_, [&](const auto& entry) { return showsWork(entry.first); })) return std::nullopt;
  return diagnostics::uncheckedNoChange();
}

}  // namespace gpurr::inline replayer
