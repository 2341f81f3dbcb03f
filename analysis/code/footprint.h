// The resources that a kernel uses, which are known without timing it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace gpurr::inline analysis {

enum class Resource : uint8_t { registers, spillBytes, sharedBytes, occupancy, waves, launches };

struct ResourceInfo {
  Resource resource;
  std::string_view name;      // for people
  std::string_view key;       // in JSON
  std::string_view limitKey;  // in a limits file
};

constexpr auto kResources = std::to_array<ResourceInfo>({
    {Resource::registers, "registers", "registers", "max_registers"},
    {Resource::spillBytes, "spills and stack", "spill_bytes", "max_spill_bytes"},
    {Resource::sharedBytes, "shared memory", "shared_bytes", "max_shared_bytes"},
    {Resource::occupancy, "occupancy", "occupancy", "min_occupancy"},
    {Resource::waves, "waves", "waves", "max_waves"},
    {Resource::launches, "launches", "launches", "max_launches"},
});

// Occupancy is a fraction of an SM's warps.
using Footprint = std::map<Resource, double>;

bool isWorse(Resource resource, double amount, double than);
std::string formatAmount(Resource resource, double amount);
// Keeps the worse of each.
void widen(Footprint& footprint, const Footprint& other);

// One way in which a kernel differs.
struct Reason {
  std::string what;
  std::string before;
  std::string after;
  // How many launches differ in this way; the values above are those of the first. Zero for the kernel as a whole.
  uint64_t launches = 0;
  bool isOtherCode = false;  // the image that the kernel came from has changed

  // "registers 32 -> 40"
  std::string describe() const;
};

}  // namespace gpurr::inline analysis
