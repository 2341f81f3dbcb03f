#include "recorder/preload/state/memory_registry.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace gpurr::inline recorder {

bool LiveAllocation::isStillMapped() const {
  if (kind != message::MemoryKind::pinned) return true;
  const DeviceAddress page{roundDown(number(range.start), getpagesize())};
  return msync(hostPointer(page), range.end() - page, MS_ASYNC) == 0 || errno != ENOMEM;
}

void MemoryRegistry::add(const LiveAllocation& allocation) {
  const std::scoped_lock lock(mutex_);
  byStart_[allocation.range.start] = allocation;
  if (!allocation.isWrittenFromOutside()) return;
  writtenFromOutside_[allocation.range.start] = allocation.range;
  hasHadAnyWrittenFromOutside_ = true;
}

void MemoryRegistry::remove(const LiveAllocation& allocation) {
  const std::scoped_lock notWhileItIsRead(removals_);
  for (const FinishReading& finish : readers_) finish(allocation.serial);
  const std::scoped_lock lock(mutex_);
  // Another thread may have been given the address since it was freed.
  const auto found = byStart_.find(allocation.range.start);
  if (found == byStart_.end() || found->second.serial != allocation.serial) return;
  byStart_.erase(found);
  writtenFromOutside_.erase(allocation.range.start);
}

Owned<MemoryRegistry::Reader> MemoryRegistry::addReader(FinishReading finish) {
  return {readers_.insert(readers_.end(), std::move(finish)), [this](auto reader) { readers_.erase(reader); }};
}

bool MemoryRegistry::has(message::Serial allocation, DeviceAddress within) const {
  const std::scoped_lock lock(mutex_);
  const auto after = byStart_.upper_bound(within);
  return after != byStart_.begin() && std::prev(after)->second.serial == allocation;
}

std::vector<LiveAllocation> MemoryRegistry::writtenFromOutsideIn(ByteView arguments) const {
  const std::scoped_lock lock(mutex_);
  std::vector<LiveAllocation> found;
  if (writtenFromOutside_.empty()) return found;
  const DeviceAddress lowest = writtenFromOutside_.begin()->first;
  const AddressRange all{lowest, writtenFromOutside_.rbegin()->second.end() - lowest};
  for (size_t at = 0; at + sizeof(DeviceAddress) <= arguments.size(); at += sizeof(DeviceAddress)) {
    const auto address = loadUnaligned<DeviceAddress>(&arguments[at]);
    if (!all.contains(address)) continue;
    const AddressRange& range = std::prev(writtenFromOutside_.upper_bound(address))->second;
    if (range.contains(address) && std::ranges::count(found, range, &LiveAllocation::range) == 0) {
      found.push_back(byStart_.at(range.start));
    }
  }
  return found;
}

bool MemoryRegistry::isAnyWrittenFromOutside(std::span<const DeviceAddress> sorted) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(writtenFromOutside_, [&](const auto& entry) {
    const auto first = std::ranges::lower_bound(sorted, entry.first);
    return first != sorted.end() && entry.second.contains(*first);
  });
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

}  // namespace gpurr::inline recorder
