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

// The recorder does not see the host's stores, so this is the likeliest cause of a wrong replay.
std::optional<OperationId> firstLaunchGivenPinnedMemory(const Trace& trace) {
  std::vector<AddressRange> pinned;
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.kind == Allocation::Kind::pinned) pinned.push_back(allocation.range);
  }
  for (uint64_t id = 0; id < trace.operations.size() && !pinned.empty(); ++id) {
    const auto* launch = trace.operations[id].as<Launch>();
    if (launch == nullptr) continue;
    for (const auto [offset, size] : trace[launch->function].parameters) {
      if (size != sizeof(DeviceAddress) || offset + size > launch->arguments.size()) continue;
      const auto address = loadUnaligned<DeviceAddress>(&launch->arguments[offset]);
      if (std::ranges::any_of(pinned, [&](const AddressRange& range) { return range.contains(address); })) {
        return OperationId{id};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void Verifier::observe(OperationId operation, const Content& actual) {
  const auto [entry, isNew] = observed_.try_emplace(operation, Observed{actual});
  if (!isNew && entry->second.first != actual) entry->second.varies = true;
}

Verification Verifier::conclude(std::vector<std::string>& notes) const {
  Verification verification;
  size_t named = 0;
  for (const auto& [operation, observed] : observed_) {
    const auto* check = trace_[operation].as<Check>();
    const Content& expected = check != nullptr ? check->expected : trace_.hostBytes.at(operation);
    Verification::Counts& counts = check != nullptr ? verification.allocations : verification.downloads;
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
  if (const auto launch = firstLaunchGivenPinnedMemory(trace_)) {
    notes.push_back(describeWork(trace_, *launch) +
                    " uses pinned memory directly; what the host stored there during the window is not replayed");
  }
  return verification;
}

}  // namespace gpurr
