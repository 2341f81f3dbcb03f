#include "driver/context.h"

#include <algorithm>
#include <bit>

namespace gpurr::inline driver {
namespace {

int deviceCount(const Driver& driver) {
  const CUresult result = driver.init.attempt(0);
  if (result == CUDA_ERROR_NO_DEVICE) throw unavailable("the CUDA driver sees no GPU");
  driver.check(result, "cuInit");
  int count = 0;
  driver.deviceGetCount(&count);
  return count;
}

CUdevice deviceAt(const Driver& driver, int ordinal) {
  CUdevice device = 0;
  driver.deviceGet(&device, ordinal);
  return device;
}

}  // namespace

CUdevice firstDevice(const Driver& driver) {
  if (deviceCount(driver) == 0) throw unavailable("the CUDA driver sees no GPU");
  return deviceAt(driver, 0);
}

CUdevice deviceWithUuid(const Driver& driver, const DeviceUuid& uuid) {
  for (int ordinal = deviceCount(driver) - 1; ordinal >= 0; --ordinal) {
    if (uuidOf(driver, deviceAt(driver, ordinal)) == uuid) return deviceAt(driver, ordinal);
  }
  throw unavailable("that GPU is not visible to gpurr");
}

Owned<CUcontext> retainPrimary(const Driver& driver, CUdevice device) {
  CUcontext context = nullptr;
  driver.primaryCtxRetain(&context, device);
  return {context, [&driver, device](CUcontext /*context*/) { driver.primaryCtxRelease.attempt(device); }};
}

DeviceUuid uuidOf(const Driver& driver, CUdevice device) {
  CUuuid uuid{};
  driver.deviceGetUuid(&uuid, device);
  return std::bit_cast<DeviceUuid>(uuid);
}

Profile queryProfile(const Driver& driver, CUdevice device) {
  std::array<char, 256> name{};
  driver.deviceGetName(name.data(), name.size() - 1, device);
  size_t memoryBytes = 0;
  driver.deviceTotalMem(&memoryBytes, device);

  // These describe the machine, not the GPU.
  constexpr std::array kLeftOut = {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID,
                                   CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID};
  Profile profile{name.data(), memoryBytes, {}};
  for (int id = 1; id < CU_DEVICE_ATTRIBUTE_MAX; ++id) {
    const auto attribute = static_cast<CUdevice_attribute>(id);
    int value = 0;
    if (std::ranges::count(kLeftOut, attribute) == 0 && driver.deviceGetAttribute.succeeds(&value, attribute, device)) {
      profile.attributes[static_cast<Attribute>(id)] = value;
    }
  }
  return profile;
}

Context::Context(const Driver& driver, CUdevice device)
    : driver_(driver), device_(device), retained_(retainPrimary(driver, device)), current_(driver, retained_.get()) {}

}  // namespace gpurr::inline driver
