// What virtual memory management has mapped. A mapping becomes an allocation only when a GPU is given access to it.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "gpu/ids.h"

namespace gpurr::inline recorder {

class MappingRegistry {
 public:
  struct Mapped {
    AddressRange range;
    CUmemGenericAllocationHandle memory = 0;
    bool isShared = false;
  };

  // Returns whether the same memory is now at two addresses.
  bool add(const AddressRange& range, CUmemGenericAllocationHandle memory) {
    const std::scoped_lock lock(mutex_);
    const bool isAlias =
        std::ranges::any_of(mappings_, [&](const auto& entry) { return entry.second.memory == memory; });
    mappings_[range.start] = {range, memory, shared_.contains(memory)};
    return isAlias;
  }

  // Another process has the memory too. Returns where it is mapped already.
  std::vector<AddressRange> share(CUmemGenericAllocationHandle memory) {
    const std::scoped_lock lock(mutex_);
    shared_.insert(memory);
    std::vector<AddressRange> found;
    for (auto& [start, mapping] : mappings_) {
      if (mapping.memory != memory) continue;
      mapping.isShared = true;
      found.push_back(mapping.range);
    }
    return found;
  }

  // The handle's number may now be given to other memory.
  void forgetHandle(CUmemGenericAllocationHandle memory) {
    const std::scoped_lock lock(mutex_);
    shared_.erase(memory);
    for (auto& [start, mapping] : mappings_) {
      if (mapping.memory == memory) mapping.memory = 0;
    }
  }

  std::vector<Mapped> within(const AddressRange& range) const {
    const std::scoped_lock lock(mutex_);
    std::vector<Mapped> found;
    for (auto at = mappings_.lower_bound(range.start); at != mappings_.lower_bound(range.end()); ++at)
      found.push_back(at->second);
    return found;
  }

  void remove(const AddressRange& range) {
    const std::scoped_lock lock(mutex_);
    mappings_.erase(mappings_.lower_bound(range.start), mappings_.lower_bound(range.end()));
  }

 private:
  mutable std::mutex mutex_;
  std::map<DeviceAddress, Mapped> mappings_;
  std::set<CUmemGenericAllocationHandle> shared_;
};

}  // namespace gpurr::inline recorder
