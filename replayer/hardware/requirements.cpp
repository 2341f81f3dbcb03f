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

}  // namespace gpurr::inline replayer
