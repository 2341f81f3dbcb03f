#include "replayer/hardware/requirements.h"

#include "gpu/kernel_name.h"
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

std::optional<std::string> missingStandIn(const Trace& trace) {
  std::vector<bool> waitsForPeers;
  waitsForPeers.reserve(trace.functions.size());
  for (const Function& function : trace.functions) waitsForPeers.push_back(function.waitsForPeers());
  for (uint64_t id = 0; id < trace.operations.size(); ++id) {
    const auto* launch = trace.operations[id].as<Launch>();
    if (launch == nullptr || !waitsForPeers[number(launch->function)]) continue;
    const auto standIn = trace.standIns.find(OperationId{id});
    if (standIn != trace.standIns.end() && standIn->second.hasBytes()) continue;
    const std::string& symbol = trace[launch->function].name;
    return shortName(symbol) + " would wait for other GPUs for ever, and " +
           (isOneSided(symbol) ? "they write to this one outside any launch of its own"
                               : "the trace does not hold what they gave it");
  }
  return std::nullopt;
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

}  // namespace

std::optional<std::string> whyNotReplayable(const Trace& trace) {
  if (trace.origin.kind == Origin::Kind::dryRun) return "its kernels were never run";
  const bool isScenario = trace.origin.kind == Origin::Kind::imported && trace.allocations.empty() &&
                          trace.textures.empty() && std::ranges::all_of(trace.operations, isScripted);
  if (!trace.origin.hasData && !isScenario) return "it holds no code or memory";
  if (const auto missing = trace.gaps.missingWork()) return "it is incomplete: " + *missing;
  return isScenario ? std::nullopt : missingStandIn(trace);
}

void requireReplayable(const Trace& trace) {
  if (const auto why = whyNotReplayable(trace)) {
    throw badInput("{} cannot be replayed on hardware, since {}", trace.name, *why).advising({Option::backend, "sim"});
  }
  requireHostBytes(trace);
  requireLoadable(trace);
}

}  // namespace gpurr::inline replayer
