#include "gpu/occupancy.h"

#include <algorithm>
#include <span>

#include "support/basics.h"

namespace gpurr::inline gpu {
namespace {

constexpr uint32_t kRegisterGranularity = 256;
constexpr uint32_t kMaxRegistersPerThread = 256;

uint32_t schedulersPerSm(const Profile& profile) {
  return profile[Attribute::computeMajor] == 6 && profile[Attribute::computeMinor] == 0 ? 2 : 4;
}

// An SM splits its memory between shared memory and L1 at one of a few sizes: this is the first that holds `bytes`.
uint64_t sharedConfigurationFor(uint64_t bytes, const Profile& profile) {
  static constexpr uint32_t kVoltaAndLater[] = {0, 8, 16, 32, 64, 100, 132, 164, 196};
  static constexpr uint32_t kTuring[] = {32};
  const uint32_t major = profile[Attribute::computeMajor];
  std::span<const uint32_t> sizesInKiB;
  if (major >= 7) sizesInKiB = kVoltaAndLater;
  if (major == 7 && profile[Attribute::computeMinor] == 5) sizesInKiB = kTuring;

  const uint64_t largest = profile[Attribute::sharedBytesPerSm];
  const auto enough = std::ranges::find_if(sizesInKiB, [&](uint32_t size) { return size * kKiB >= bytes; });
  return enough == sizesInKiB.end() ? largest : std::min(largest, *enough * kKiB);
}

// Before Hopper, barriers never limit occupancy.
uint32_t barriersPerSm(const Profile& profile) {
  const uint32_t blocks = profile[Attribute::maxBlocksPerSm];
  if (profile[Attribute::computeMajor] < 9) return blocks * kMaxBarriersPerBlock;
  // As in CUDA 13.5's calculator. That of 13.0 also doubles them on sm_103.
  const bool hasTwoForEachBlock = blocks >= 32 && profile[Attribute::computeMinor] == 0;
  return hasTwoForEachBlock ? 2 * blocks : blocks;
}

}  // namespace

SmResources resourcesOfSm(const Profile& profile) {
  return {.blocks = profile[Attribute::maxBlocksPerSm],
          .warps = profile[Attribute::maxThreadsPerSm] / profile[Attribute::warpSize],
          .registers = profile[Attribute::registersPerSm],
          .sharedBytes = profile[Attribute::sharedBytesPerSm],
          .barriers = barriersPerSm(profile)};
}

Occupancy occupancyOf(const LaunchShape& shape, const Profile& profile) {
  const SmResources sm = resourcesOfSm(profile);
  const uint64_t threads = shape.block.volume();
  const uint64_t sharedBytes = roundUp(uint64_t{shape.sharedBytes} + profile[Attribute::reservedSharedBytesPerBlock],
                                       profile[Attribute::computeMajor] >= 8 ? 128 : 256);
  if (threads == 0 || threads > profile[Attribute::maxThreadsPerBlock]) return {};
  if (shape.registers > kMaxRegistersPerThread || sharedBytes > sm.sharedBytes) return {};

  const uint32_t warpSize = profile[Attribute::warpSize];
  const uint32_t warps = divideUp(static_cast<uint32_t>(threads), warpSize);
  const uint32_t registersPerWarp = roundUp(shape.registers * warpSize, kRegisterGranularity);

  uint32_t blocks = std::min(sm.blocks, sm.warps / warps);
  if (registersPerWarp > 0) {
    // Each scheduler has its own share of the register file, and a warp cannot straddle two.
    const uint32_t schedulers = schedulersPerSm(profile);
    blocks = std::min(blocks, sm.registers / schedulers / registersPerWarp * schedulers / warps);
  }
  if (shape.barriers > 0) blocks = std::min(blocks, sm.barriers / shape.barriers);
  if (sharedBytes > 0) {
    const uint64_t preferred =
        shape.carveoutPercent < 0 ? sm.sharedBytes : uint64_t{sm.sharedBytes} * shape.carveoutPercent / 100;
    const uint64_t configured = sharedConfigurationFor(std::max(preferred, sharedBytes), profile);
    blocks = std::min(blocks, static_cast<uint32_t>(configured / sharedBytes));
  }
  // As seen in QMDs: the driver leaves room for about twice the blocks, as long as half the memory stays L1.
  const uint64_t least = sharedConfigurationFor(blocks * sharedBytes, profile);
  const uint64_t ample = std::min<uint64_t>(std::min(sm.blocks, 2 * blocks + 1) * sharedBytes, sm.sharedBytes / 2);
  return {{1, warps, warps * registersPerWarp, static_cast<uint32_t>(sharedBytes), shape.barriers},
          shape.clusterSize() > 1 ? std::min(blocks, kMaxClusteredBlocksPerSm) : blocks,
          static_cast<uint32_t>(least),
          static_cast<uint32_t>(std::max(least, sharedConfigurationFor(ample, profile)))};
}

}  // namespace gpurr::inline gpu
