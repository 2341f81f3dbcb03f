#include "recorder/preload/window/copies.h"

namespace gpurr::inline recorder {
namespace {

Space spaceOf(const Driver& driver, DeviceAddress address) {
  if (address >= kFirstArrayAddress) return Space::device;
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  unsigned type = 0;
  void* answer = &type;
  driver.pointerGetAttributes(1, &attribute, &answer, number(address));
  if (type == CU_MEMORYTYPE_DEVICE) return Space::device;
  return type == CU_MEMORYTYPE_HOST ? Space::pinned : Space::pageable;
}

}  // namespace

std::optional<Copy> recordable(Copy copy, Process& process, const Window& window,
                               const std::function<bool(DeviceAddress)>& isGraphMemory) {
  if (copy.extent.bytes() == 0) return std::nullopt;
  for (Region* side : {&copy.to, &copy.from}) {
    side->space =
        isGraphMemory && isGraphMemory(side->address) ? Space::device : spaceOf(process.driver, side->address);
    if (side->onHost()) continue;
    if (const auto allocation = process.memory.containing(side->address); allocation && !window.sees(*allocation)) {
      // The other side's window misses it too.
      process.outbox.lose(Harm::work, "copies between GPUs or contexts are not recorded");
      return std::nullopt;
    }
  }
  return copy.to.onHost() && copy.from.onHost() ? std::nullopt : std::optional(copy);
}

void takeAllInStreamOrder(std::vector<HostSide> hostSides, const Driver& driver, CUstream stream) {
  if (hostSides.empty()) return;
  const Outbox window = hostSides.front().outbox;
  callInStreamOrder(driver, window, stream, [all = std::move(hostSides)] {
    for (const HostSide& hostSide : all) hostSide.take();
  });
}

}  // namespace gpurr::inline recorder
