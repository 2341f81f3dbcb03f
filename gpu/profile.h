// What the driver says about a GPU.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpurr::inline gpu {

// The values of CUdevice_attribute that gpurr reads. A profile keeps all the others too.
enum class Attribute : uint16_t {
  maxThreadsPerBlock = 1,
  warpSize = 10,
  smCount = 16,
  maxThreadsPerSm = 39,
  computeMajor = 75,
  computeMinor = 76,
  sharedBytesPerSm = 81,
  registersPerSm = 82,
  maxSharedBytesPerBlock = 97,
  maxBlocksPerSm = 106,
  reservedSharedBytesPerBlock = 111,
  clusterLaunch = 120,
  mpsEnabled = 133,
};

constexpr uint32_t kMaxSms = 1024;

struct Profile {
  std::string name;
  uint64_t memoryBytes = 0;
  std::map<Attribute, int32_t> attributes;

  // Zero for an attribute that the driver did not report.
  uint32_t operator[](Attribute attribute) const;
  uint32_t smCount() const { return (*this)[Attribute::smCount]; }
  std::string architecture() const;  // "sm_90"
  bool isSameModelAs(const Profile& other) const { return name == other.name && smCount() == other.smCount(); }

  // Throws unless the limits that scheduling depends on are those of a possible GPU.
  void validate() const;
  bool operator==(const Profile&) const = default;
};

// "13.0" for 13000.
std::string formatDriverVersion(uint32_t version);

}  // namespace gpurr::inline gpu
