#include "gpu/profile.h"

#include <algorithm>
#include <array>

#include "support/basics.h"
#include "support/error.h"

namespace gpurr::inline gpu {

uint32_t Profile::operator[](Attribute attribute) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? 0 : std::max(0, found->second);
}

std::string Profile::architecture() const {
  return format("sm_{}{}", (*this)[Attribute::computeMajor], (*this)[Attribute::computeMinor]);
}

void Profile::validate() const {
  struct Limit {
    Attribute attribute;
    const char* what;
    uint64_t most;
  };
  constexpr auto kLimits = std::to_array<Limit>({
      {Attribute::smCount, "SMs", kMaxSms},
      {Attribute::warpSize, "threads per warp", 1024},
      {Attribute::maxThreadsPerBlock, "threads per block", 65536},
      {Attribute::maxThreadsPerSm, "threads per SM", 65536},
      {Attribute::maxBlocksPerSm, "blocks per SM", 1024},
      {Attribute::registersPerSm, "registers per SM", 16 * kMiB},
      {Attribute::sharedBytesPerSm, "bytes of shared memory per SM", 16 * kMiB},
  });
  for (const Limit& limit : kLimits) {
    const uint32_t value = (*this)[limit.attribute];
    if (value == 0 || value > limit.most) throw badInput("a GPU cannot have {} {}", value, limit.what);
  }
}

std::string formatDriverVersion(uint32_t version) { return format("{}.{}", version / 1000, version % 1000 / 10); }

}  // namespace gpurr::inline gpu
