#include "gpu/device_file.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "gpu/architectures.h"
#include "support/error.h"
#include "support/json_reader.h"
#include "support/options.h"
#include "support/text.h"
#include "support/typed_text.h"

namespace gpurr::inline gpu {
namespace {

struct BuiltIn {
  std::string_view name;
  std::string_view json;
};
constexpr auto kBuiltIns = std::to_array<BuiltIn>({
#include "built_in_devices.inc"
});

// The keys from "driver" on say what worked on the machine that printed the file.
constexpr auto kKeys = std::to_array<std::string_view>({"name", "arch", "sm_count", "memory_bytes", "mask_bit_of_sm",
                                                        "gpcs", "driver_attributes", "driver", "qmd_layout", "stamps",
                                                        "sharing", "partitions", "mechanism", "why_no_partitions"});

template <class Id>
std::vector<Id> idsIn(const JsonValue& list) {
  std::vector<Id> ids;
  for (const int64_t id : list.asIntegers(0, UINT16_MAX)) ids.push_back(static_cast<Id>(id));
  return ids;
}

// 90 for "sm_90", "sm_90a" and "9.0".
std::optional<uint64_t> numberOfArchitecture(const std::string& typed) {
  std::string text = asKeyword(typed);
  if (text.starts_with("sm_")) text.erase(0, 3);
  if (text.ends_with('a') || text.ends_with('f')) text.pop_back();
  if (text.size() > 2 && text[text.size() - 2] == '.') text.erase(text.size() - 2, 1);
  return parseUnsigned(text);
}

Profile limitsIn(const JsonValue& json) {
  if (const JsonValue* attributes = json.find("driver_attributes")) {
    Profile profile;
    for (const JsonValue& attribute : attributes->children) {
      const auto id = parseUnsigned(attribute.key);
      if (!id || *id > UINT16_MAX) throw badInput("the keys of 'driver_attributes' should be numbers below 65536");
      profile.attributes[static_cast<Attribute>(*id)] = static_cast<int32_t>(attribute.asInteger(INT32_MIN, INT32_MAX));
    }
    const JsonValue* arch = json.find("arch");
    if (arch != nullptr && numberOfArchitecture(arch->asString()) != numberOfArchitecture(profile.architecture())) {
      throw badInput("'arch' is {}, but 'driver_attributes' are those of {}", arch->asString(), profile.architecture())
          .advising("leave 'driver_attributes' out");
    }
    return profile;
  }
  const std::string& arch = json.at("arch").asString();
  const auto sm = numberOfArchitecture(arch);
  if (const auto profile = sm ? publishedLimitsOf(*sm) : std::nullopt) return *profile;
  throw badInput("the limits of '{}' are not known", arch)
      .advising(phrase("a file from gpurr device {} on that GPU", Option::json));
}

Device deviceIn(const File& file) {
  const JsonValue json = readJson(file);
  json.requireOnly(kKeys);
  const std::string& name = json.at("name").asString();
  Profile profile = limitsIn(json);
  profile.name = name;
  profile.memoryBytes = json.integerOr("memory_bytes", 0);
  profile.attributes[Attribute::smCount] = static_cast<int32_t>(json.at("sm_count").asInteger(1, kMaxSms));
  profile.validate();
  if (json.find("gpcs") == nullptr) return {profile, Topology::assumed(profile)};

  const auto bits = idsIn<MaskBit>(json.at("mask_bit_of_sm"));
  if (bits.size() != profile.smCount()) {
    throw badInput("'mask_bit_of_sm' has {} entries for {} SMs", bits.size(), profile.smCount());
  }
  std::vector<Topology::Gpc> gpcs;
  for (const JsonValue& gpc : json.at("gpcs").asArray()) gpcs.push_back(idsIn<SmId>(gpc));
  return {profile, Topology(bits, std::move(gpcs))};
}

Device deviceOf(const BuiltIn& builtIn) {
  const File file = File::inMemory(std::string(builtIn.name));
  file.write(bytesOfText(builtIn.json));
  return deviceIn(file);
}

const BuiltIn* builtInCalled(const std::string& name) {
  const auto* found = std::ranges::find(kBuiltIns, asKeyword(name), &BuiltIn::name);
  return found != kBuiltIns.end() ? found : nullptr;
}

}  // namespace

std::string deviceFileOf(const std::string& nameOrPath, const std::string& folder) {
  return builtInCalled(nameOrPath) != nullptr ? std::string() : (std::filesystem::path(folder) / nameOrPath).string();
}

Device loadDevice(const std::string& nameOrPath, const std::string& folder) {
  if (const BuiltIn* builtIn = builtInCalled(nameOrPath)) return deviceOf(*builtIn);
  const std::string path = deviceFileOf(nameOrPath, folder);
  if (std::error_code ignored; nameOrPath.empty() || (path != "-" && !std::filesystem::exists(path, ignored))) {
    throw badInput("'{}' is neither a built-in GPU nor a file", nameOrPath)
        .advising(phrase("{}, or a file from gpurr device {}", joined(builtInDeviceNames()), Option::json));
  }
  const File file = File::openToRead(path);
  try {
    return deviceIn(file);
  } catch (const Error& error) {
    throw error.within(path + " does not describe a GPU");
  }
}

std::vector<std::string> builtInDeviceNames() {
  std::vector<std::string> names;
  for (const BuiltIn& builtIn : kBuiltIns) names.emplace_back(builtIn.name);
  return names;
}

std::optional<Device> builtInDeviceLike(const Profile& profile) {
  for (const BuiltIn& builtIn : kBuiltIns) {
    Device device = deviceOf(builtIn);
    if (device.profile.isSameModelAs(profile)) return device;
  }
  return std::nullopt;
}

}  // namespace gpurr::inline gpu
