#include "analysis/code/kernel_occupancy.h"

#include <algorithm>

#include "fatbin/compatibility.h"
#include "fatbin/cubin.h"
#include "gpu/architectures.h"
#include "gpu/occupancy.h"
#include "support/options.h"

namespace gpurr::inline analysis {
namespace {

uint32_t saturated(uint64_t value) { return static_cast<uint32_t>(std::min<uint64_t>(value, UINT32_MAX)); }

std::optional<uint32_t> threadsIn(const std::optional<fatbin::Extent>& extent) {
  if (!extent) return std::nullopt;
  return saturated(Dim3{(*extent)[0], (*extent)[1], (*extent)[2]}.volume());
}

}  // namespace

Profile profileOfArchitecture(fatbin::Architecture gpu) {
  if (const std::optional<Profile> profile = publishedLimitsOf(gpu.sm)) return {gpu.name(), 0, profile->attributes};
  throw badInput("the limits of {} are not known", gpu.name())
      .advising(phrase("leave out {} on a machine with that GPU", Option::arch));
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

  const uint64_t shared =
      saturated(ownSharedBytes(*kernel.resources, image, profile[Attribute::reservedSharedBytesPerBlock]));
  const Occupancy occupancy = occupancyOf(LaunchShape{.block = {threads},
                                                      .registers = kernel.resources->registers,
                                                      .sharedBytes = saturated(shared + question.dynamicSharedBytes)},
                                          profile);
  const double warps = occupancy.blocksPerSm * occupancy.perBlock.warps;
  return KernelOccupancy{threads, occupancy.blocksPerSm, warps / resourcesOfSm(profile).warps};
}

}  // namespace gpurr::inline analysis
