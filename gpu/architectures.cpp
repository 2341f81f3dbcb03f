#include "gpu/architectures.h"

#include <algorithm>
#include <array>
#include <utility>

namespace gpurr::inline gpu {
namespace {

struct SmLimits {
  int32_t sm;
  int32_t blocks;
  int32_t threads;
  int32_t sharedKiB;
};

constexpr auto kSmLimits = std::to_array<SmLimits>({
    {50, 32, 2048, 64},   {52, 32, 2048, 96},   {53, 32, 2048, 64},   {60, 32, 2048, 64},   {61, 32, 2048, 96},
    {62, 32, 2048, 64},   {70, 32, 2048, 96},   {72, 32, 2048, 96},   {75, 16, 1024, 64},   {80, 32, 2048, 164},
    {86, 16, 1536, 100},  {87, 16, 1536, 164},  {88, 16, 1536, 100},  {89, 24, 1536, 100},  {90, 32, 2048, 228},
    {100, 32, 2048, 228}, {101, 24, 1536, 228}, {103, 32, 2048, 228}, {107, 16, 1024, 228}, {110, 24, 1536, 228},
    {120, 24, 1536, 100}, {121, 24, 1536, 100},
});

}  // namespace

std::optional<Profile> publishedLimitsOf(uint64_t sm) {
  const auto* limits = std::ranges::find_if(kSmLimits, [&](const SmLimits& one) { return std::cmp_equal(one.sm, sm); });
  if (limits == kSmLimits.end()) return std::nullopt;
  return Profile{.attributes = {{Attribute::computeMajor, limits->sm / 10},
                                {Attribute::computeMinor, limits->sm % 10},
                                {Attribute::warpSize, 32},
                                {Attribute::maxThreadsPerBlock, 1024},
                                {Attribute::registersPerSm, 65536},
                                {Attribute::maxBlocksPerSm, limits->blocks},
                                {Attribute::maxThreadsPerSm, limits->threads},
                                {Attribute::sharedBytesPerSm, limits->sharedKiB * 1024},
                                {Attribute::reservedSharedBytesPerBlock, limits->sm >= 80 ? 1024 : 0}}};
}

}  // namespace gpurr::inline gpu
