#include "analysis/kernel_occupancy.h"

#include <algorithm>

#include "fatbin/compatibility.h"
#include "gpu/occupancy.h"

namespace gpurr {
namespace {

struct SmLimits {
  int32_t sm;
  int32_t blocks;
  int32_t threads;
  int32_t sharedKiB;
};

constexpr auto kSmLimits = std::to_array<SmLimits>({
    {60, 32, 2048, 64},
    {61, 32, 2048, 96},
    {70, 32, 2048, 96},
    {72, 32, 2048, 96},
    {75, 16, 1024, 64},
    {80, 32, 2048, 164},
    {86, 16, 1536, 100},
    {87, 16, 1536, 164},
    {89, 24, 1536, 100},
    {90, 32, 2048, 228},
    {100, 32, 2048, 228},
    {103, 32, 2048, 228},
    {110, 24, 1536, 228},
    {120, 24, 1536, 100},
    {121, 24, 1536, 100},
});

uint32_t saturated(uint64_t value) { return static_cast<uint32_t>(std::min<uint64_t>(value, UINT32_MAX)); }

std::optional<uint32_t> threadsIn(const std::optional<fatbin::Extent>& extent) {
  if (!extent) return std::nullopt;
  return saturated(Dim3{(*extent)[0], (*extent)[1], (*extent)[2]}.volume());
}

}  // namespace

Profile profileOfArchitecture(fatbin::Architecture gpu) {
  const auto* limits = std::ranges::find(kSmLimits, static_cast<int32_t>(gpu.sm), &SmLimits::sm);
  if (limits == kSmLimits.end()) {
    throw badInput("the limits of {} are not known", gpu.name())
        .advising("leave out --arch on a machine with that GPU");
  }
  return {.name = gpu.name(),
          .attributes = {{Attribute::computeMajor, limits->sm / 10},
                         {Attribute::computeMinor, limits->sm % 10},
                         {Attribute::warpSize, 32},
                         {Attribute::maxThreadsPerBlock, 1024},
                         {Attribute::registersPerSm, 65536},
                         {Attribute::maxBlocksPerSm, limits->blocks},
                         {Attribute::maxThreadsPerSm, limits->threads},
                         {Attribute::sharedBytesPerSm, limits->sharedKiB * 1024},
                         {Attribute::reservedSharedBytesPerBlock, limits->sm >= 80 ? 1024 : 0}}};
}

std::optional<KernelOccupancy> occupancyOf(const fatbin::Kernel& kernel, const fatbin::Image& image,
                                           const OccupancyQuestion& question) {
  constexpr uint32_t kUsualThreads = 256;
  const Profile& profile = question.profile;
  const fatbin::Platform platform{profile[Attribute::computeMajor], profile[Attribute::computeMinor]};
  if (!kernel.resources || image.relocatable || !suits(image, platform.gpu())) return std::nullopt;

  const auto required = threadsIn(kernel.bounds.requiredThreads);
  const uint32_t most = threadsIn(kernel.bounds.maxThreads).value_or(UINT32_MAX);
  const uint32_t threads = question.threads.value_or(required.value_or(std::min(kUsualThreads, most)));
  if (threads > most || threads != required.value_or(threads)) return KernelOccupancy{threads};

  // From sm_90 on the cubin's figure includes what the driver reserves, which the model adds too.
  uint64_t shared = saturated(kernel.resources->shared);
  if (image.architecture.sm >= 90)
    shared -= std::min<uint64_t>(shared, profile[Attribute::reservedSharedBytesPerBlock]);
  const Occupancy occupancy = occupancyOf(LaunchShape{.block = {threads},
                                                      .registers = kernel.resources->registers,
                                                      .sharedBytes = saturated(shared + question.dynamicSharedBytes)},
                                          profile);
  const double warps = occupancy.blocksPerSm * occupancy.perBlock.warps;
  return KernelOccupancy{threads, occupancy.blocksPerSm, warps / resourcesOfSm(profile).warps};
}

}  // namespace gpurr
