#include "replayer/hardware/requirements.h"

#include "gpu/kernel_name.h"
#include "replayer/hardware/load/address_ranges.h"
#include "support/error.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

// A built-in kernel can stand in for a launch whose blocks have a fixed time.
bool isScripted(const Operation& operation) {
  const auto* launch = operation.as<Launch>();
  return launch != nullptr ? launch->blockTime > Nanoseconds(0) : !operation.isWork();
}

void requireHostBytes(const Trace& trace) {
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const auto* copy = operation.as<Copy>();
    if (copy == nullptr || !copy->involvesHost()) return;
    const auto bytes = trace.hostBytes.find(id);
    if (bytes == trace.hostBytes.end() || bytes->second.size != copy->extent.bytes()) {
      throw badInput("{} lacks the bytes of {}", trace.name, describeWork(trace, id));
    }
  });
}

// Code is read into memory whole, and getting a texture's handle means creating every lower handle first.
void requireLoadable(const Trace& trace) {
  constexpr uint64_t kMostBytes = 8 * kGiB;
  constexpr uint64_t kLastHandle = 1 << 20;
  uint64_t code = 0;
  for (const Module& module : trace.modules) code += module.image.size;
  if (code > kMostBytes) throw badInput("{} has more code than the limit of {} GiB", trace.name, kMostBytes / kGiB);
  for (const Texture& texture : trace.textures) {
    if (texture.handle > kLastHandle)
      throw badInput("{} has texture object {}, and the limit is {}", trace.name, texture.handle, kLastHandle);
  }
}

// Ascending, with those that touch made one.
std::vector<AddressRange> addressesOf(const Trace& trace) {
  std::vector<AddressRange> ranges;
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.kind != Allocation::Kind::global) ranges.push_back(allocation.range);
  }
  return covering(std::move(ranges), 1);
}

std::vector<std::string> collisionsOf(const std::vector<AddressRange>& some, const std::vector<AddressRange>& others) {
  std::vector<std::string> collisions;
  for (auto one = some.begin(), other = others.begin(); one != some.end() && other != others.end();) {
    const DeviceAddress start = std::max(one->start, other->start);
    const DeviceAddress end = std::min(one->end(), other->end());
    if (start < end) collisions.push_back(format("{:#x}-{:#x}", number(start), number(end)));
    ++(one->end() < other->end() ? one : other);
  }
  return collisions;
}

}  // namespace

std::optional<std::string> whyNotReplayable(const Trace& trace) {
  if (trace.origin.kind == Origin::Kind::dryRun) return "its kernels were never run";
  const bool isScenario = trace.origin.kind == Origin::Kind::imported && trace.allocations.empty() &&
                          trace.textures.empty() && std::ranges::all_of(trace.operations, isScripted);
  if (!trace.origin.hasData && !isScenario) return "it holds no code or memory";
  if (const auto missing = trace.gaps.missingWork()) return "it is incomplete: " + *missing;
  for (const Function& function : trace.functions) {
    if (function.waitsForPeers() && !isScenario)
      return shortName(function.name) + " would wait for other GPUs for ever";
  }
  return std::nullopt;
}

void requireReplayable(const Trace& trace) {
  if (const auto why = whyNotReplayable(trace)) {
    throw badInput("{} cannot be replayed on hardware, since {}", trace.name, *why).advising({Option::backend, "sim"});
  }
  requireHostBytes(trace);
  requireLoadable(trace);
}

void requireApart(std::span<const Tenant> tenants) {
  constexpr size_t kMostNamed = 4;
  for (size_t later = 1; later < tenants.size(); ++later) {
    for (const Tenant& earlier : tenants.first(later)) {
      const Trace& trace = *tenants[later].trace;
      std::vector<std::string> collisions = collisionsOf(addressesOf(*earlier.trace), addressesOf(trace));
      if (collisions.empty()) continue;
      if (const size_t count = collisions.size(); count > kMostNamed) {
        collisions.resize(kMostNamed);
        collisions.push_back(format("and {} more", count - kMostNamed));
      }
      throw badInput("{} and {} were recorded at the same addresses: {}", earlier.trace->name, trace.name,
                     joined(collisions))
          .advising(phrase("record the program again with {}, and give that trace in place of {}",
                           Phrase(Option::addressOffset, format("{}GiB", 512 * later)), trace.name));
    }
  }
}

}  // namespace gpurr::inline replayer
