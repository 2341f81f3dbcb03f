#include "replayer/hardware/load/address_space.h"

#include <algorithm>

#include "replayer/hardware/hardware.h"
#include "replayer/hardware/load/address_ranges.h"
#include "support/diagnostics.h"
#include "support/units.h"

namespace gpurr::inline replayer {
namespace {

constexpr uint64_t kPageBytes = 2 * kMiB;
// The driver grants a requested address only at this alignment, and wants some room beyond it.
constexpr uint64_t kReservationAlignment = 32 * kMiB;
constexpr uint64_t kReservationSlack = 8 * kReservationAlignment;

using Ranges = std::vector<AddressRange>;

Ranges without(const Ranges& ranges, const Ranges& holes) {
  Ranges rest;
  for (const AddressRange& range : ranges) {
    DeviceAddress next = range.start;
    for (const AddressRange& hole : holes) {
      if (hole.end() <= next || hole.start >= range.end()) continue;
      if (hole.start > next) rest.push_back({next, hole.start - next});
      next = hole.end();
    }
    if (next < range.end()) rest.push_back({next, range.end() - next});
  }
  return rest;
}

}  // namespace

AddressSpace::AddressSpace(const Context& context, const std::vector<Allocation>& allocations, Notes& notes)
    : context_(context) {
  Ranges onDevice;
  for (const Allocation& allocation : allocations) {
    if (allocation.kind == Allocation::Kind::global) continue;
    mapped_.push_back(allocation.range);
    if (allocation.kind != Allocation::Kind::pinned) onDevice.push_back(allocation.range);
  }
  mapped_ = covering(mapped_, kPageBytes);
  onDevice = covering(onDevice, kPageBytes);
  for (const AddressRange& range : covering(mapped_, kReservationAlignment, kReservationSlack)) reserve(range);

  const CUmemLocation device{CU_MEM_LOCATION_TYPE_DEVICE, context.device()};
  for (const AddressRange& range : onDevice) map(range, device);
  bool hostMemoryWorks = true;
  for (const AddressRange& pinned : without(mapped_, onDevice)) {
    try {
      map(pinned, hostMemoryWorks ? CUmemLocation{CU_MEM_LOCATION_TYPE_HOST_NUMA, 0} : device);
    } catch (const Error& error) {
      if (!std::exchange(hostMemoryWorks, false)) throw;
      notes.push_back(diagnostics::pinnedIsOnDevice(error.what()));
      map(pinned, device);
    }
  }
}

bool AddressSpace::contains(const AddressRange& range) const {
  const auto after = std::ranges::upper_bound(mapped_, range.start, {}, &AddressRange::start);
  return after != mapped_.begin() && std::prev(after)->contains(range);
}

void AddressSpace::reserve(const AddressRange& range) {
  const Driver& driver = context_.driver();
  CUdeviceptr granted = 0;
  driver.memAddressReserve(&granted, range.size, 0, number(range.start), 0);
  reservations_.emplace_back(AddressRange{DeviceAddress{granted}, range.size}, [&driver](AddressRange reserved) {
    driver.memAddressFree.attempt(number(reserved.start), reserved.size);
  });
  if (granted != number(range.start)) {
    throw AddressTaken(format("the recorded addresses {:#x} to {:#x} are not free in this process", number(range.start),
                              number(range.end())));
  }
}

void AddressSpace::map(const AddressRange& range, CUmemLocation location) {
  const Driver& driver = context_.driver();
  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location};
  CUmemGenericAllocationHandle handle = 0;
  if (const CUresult result = driver.memCreate.attempt(&handle, range.size, &properties, 0); result != CUDA_SUCCESS) {
    throw unavailable("cannot allocate {} of the recorded memory ({})", formatSize(range.size), driver.nameOf(result));
  }
  // The mapping keeps the memory alive.
  const Owned<CUmemGenericAllocationHandle> memory(handle, [&](auto made) { driver.memRelease.attempt(made); });
  driver.memMap(number(range.start), range.size, 0, handle, 0);
  Owned<AddressRange> mapping(range,
                              [&driver](AddressRange made) { driver.memUnmap.attempt(number(made.start), made.size); });
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, context_.device()}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  driver.memSetAccess(number(range.start), range.size, &access, 1);
  mappings_.push_back(std::move(mapping));
}

}  // namespace gpurr::inline replayer
