#include "replayer/hardware/verify/verifier.h"

#include <algorithm>

#include "replayer/plan/plan.h"
#include "support/format.h"
#include "support/text.h"
#include "support/units.h"

namespace gpurr {
namespace {

constexpr size_t kMostNamed = 8;

std::string describe(const Trace& trace, AllocationId id) {
  const Allocation& allocation = trace[id];
  if (allocation.kind == Allocation::Kind::global) return "the global " + printable(allocation.symbol);
  return format("allocation {} ({} at {:#x})", number(id), formatSize(allocation.range.size),
                number(allocation.range.start));
}

std::string whereItDiffers(const Content& actual, const Content& expected) {
  if (expected.pieces.size() == 1 || actual == expected) return {};
  const auto first = std::ranges::mismatch(actual.pieces, expected.pieces).in1 - actual.pieces.begin();
  return format(", first in its MiB {}", first);
}

Verification::Counts& countsFor(const Check* check, const Trace& trace, Verification& verification) {
  if (check == nullptr) return verification.downloads;
  return trace[check->allocation].kind == Allocation::Kind::global ? verification.globals : verification.allocations;
}

}  // namespace

const Content& expectedOf(const Trace& trace, OperationId operation) {
  const auto* check = trace[operation].as<Check>();
  return check != nullptr ? check->expected : trace.hostBytes.at(operation);
}

Observer Verifier::observer() {
  return [this](const CheckedResult& result) {
    const Outcome outcome =
        result.digest == expectedOf(trace_, result.operation) ? Outcome::identical : Outcome::different;
    Observed& observed = observed_.try_emplace(result.operation, Observed{result.digest, outcome}).first->second;
    if (observed.latest != result.digest) observed = {result.digest, Outcome::varying};
  };
}

bool Verifier::differs() const {
  return std::ranges::any_of(observed_, [](const auto& entry) { return entry.second.outcome == Outcome::different; });
}

bool Verifier::isExact() const {
  return std::ranges::all_of(observed_, [](const auto& entry) { return entry.second.outcome == Outcome::identical; });
}

void Verifier::judgeBeside(const Verifier& ofOldCode, const std::set<OperationId>& close) {
  for (auto& [operation, observed] : observed_) {
    if (observed.outcome == Outcome::identical) continue;
    observed.outcome = close.contains(operation) ? Outcome::close : Outcome::different;
    if (ofOldCode.observed_.at(operation).outcome != Outcome::identical) observed.outcome = Outcome::uncheckable;
  }
}

Verification Verifier::conclude(Notes& notes) const {
  Verification verification;
  size_t named = 0;
  for (const auto& [operation, observed] : observed_) {
    const auto* check = trace_[operation].as<Check>();
    const auto name = [&, id = operation](const std::string& what) {
      if (++named <= kMostNamed)
        notes.push_back((check != nullptr ? describe(trace_, check->allocation) : describeWork(trace_, id)) + what);
    };
    Verification::Counts& counts = countsFor(check, trace_, verification);
    switch (observed.outcome) {
      case Outcome::identical: ++counts.identical; break;
      case Outcome::close: ++counts.close; break;
      case Outcome::different:
        ++counts.different;
        name(" differs from the recording" + whereItDiffers(observed.latest, expectedOf(trace_, operation)));
        break;
      case Outcome::varying:
        ++counts.nondeterministic;
        name(" differs from one replay to the next");
        break;
      case Outcome::uncheckable:
        ++counts.nondeterministic;
        name(" could not be checked, since the recorded kernels do not repeat it either");
        break;
    }
  }
  if (named > kMostNamed) notes.push_back(format("{} more results differ", named - kMostNamed));
  return verification;
}

}  // namespace gpurr
