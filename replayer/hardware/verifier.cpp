#include "replayer/hardware/verifier.h"

#include <algorithm>

#include "replayer/plan.h"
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
  if (expected.pieces.size() == 1) return {};
  const auto first = std::ranges::mismatch(actual.pieces, expected.pieces).in1 - actual.pieces.begin();
  return format(", first in its MiB {}", first);
}

Verification::Counts& countsFor(const Check* check, const Trace& trace, Verification& verification) {
  if (check == nullptr) return verification.downloads;
  return trace[check->allocation].kind == Allocation::Kind::global ? verification.globals : verification.allocations;
}

}  // namespace

void Verifier::observe(OperationId operation, const Content& actual) {
  const auto [entry, isNew] = observed_.try_emplace(operation, Observed{actual});
  if (!isNew && entry->second.first != actual) entry->second.varies = true;
}

const Content& Verifier::expectedOf(OperationId operation) const {
  const auto* check = trace_[operation].as<Check>();
  return check != nullptr ? check->expected : trace_.hostBytes.at(operation);
}

bool Verifier::differs() const {
  return std::ranges::any_of(observed_, [&](const auto& entry) {
    return !entry.second.varies && entry.second.first != expectedOf(entry.first);
  });
}

Verification Verifier::conclude(std::vector<std::string>& notes) const {
  Verification verification;
  size_t named = 0;
  for (const auto& [operation, observed] : observed_) {
    const auto* check = trace_[operation].as<Check>();
    const Content& expected = expectedOf(operation);
    Verification::Counts& counts = countsFor(check, trace_, verification);
    if (!observed.varies && observed.first == expected) {
      ++counts.identical;
      continue;
    }
    ++(observed.varies ? counts.nondeterministic : counts.different);
    if (++named > kMostNamed) continue;
    const std::string subject =
        check != nullptr ? describe(trace_, check->allocation) : describeWork(trace_, operation);
    notes.push_back(observed.varies
                        ? subject + " differs from one replay to the next"
                        : subject + " differs from the recording" + whereItDiffers(observed.first, expected));
  }
  if (named > kMostNamed) notes.push_back(format("{} more results differ", named - kMostNamed));
  return verification;
}

}  // namespace gpurr
