#include "recorder/preload/memory_registry.h"

namespace gpurr {

void MemoryRegistry::add(const LiveAllocation& allocation) {
  const std::scoped_lock lock(mutex_);
  byStart_[allocation.range.start] = allocation;
}

void MemoryRegistry::remove(const LiveAllocation& allocation) {
  const std::scoped_lock lock(mutex_);
  // Another thread may have been given the address since it was freed.
  const auto found = byStart_.find(allocation.range.start);
  if (found != byStart_.end() && found->second.serial == allocation.serial) byStart_.erase(found);
}

std::optional<LiveAllocation> MemoryRegistry::containing(DeviceAddress address) const {
  const std::scoped_lock lock(mutex_);
  const auto after = byStart_.upper_bound(address);
  if (after == byStart_.begin() || !std::prev(after)->second.range.contains(address)) return std::nullopt;
  return std::prev(after)->second;
}

std::vector<LiveAllocation> MemoryRegistry::select(const std::function<bool(const LiveAllocation&)>& wanted) const {
  const std::scoped_lock lock(mutex_);
  std::vector<LiveAllocation> selected;
  for (const auto& [start, allocation] : byStart_) {
    if (wanted(allocation)) selected.push_back(allocation);
  }
  return selected;
}

}  // namespace gpurr
