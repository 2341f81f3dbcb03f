// What virtual memory management has mapped. A mapping becomes an allocation only when a GPU is given access to it.
#pragma once

#include <cuda.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "gpu/ids.h"

namespace gpurr {

class MappingRegistry {
 public:
  // Returns whether the same memory is now at two addresses.
  bool add(const AddressRange& range, CUmemGenericAllocationHandle memory) {
    const std::scoped_lock lock(mutex_);
    const bool isAlias =
        std::ranges::any_of(mappings_, [&](const auto& entry) { return entry.second.memory == memory; });
    mappings_[range.start] = {range, memory};
    return isAlias;
  }

  // The handle's number may now be given to other memory.
  void forgetHandle(CUmemGenericAllocationHandle memory) {
    const std::scoped_lock lock(mutex_);
    for (auto& [start, mapping] : mappings_) {
      if (mapping.memory == memory) mapping.memory = 0;
    }
  }

  std::vector<AddressRange> within(const AddressRange& range) const {
    const std::scoped_lock lock(mutex_);
    std::vector<AddressRange> found;
    for (auto at = mappings_.lower_bound(range.start); at != mappings_.lower_bound(range.end()); ++at)
      found.push_back(at->second.range);
    return found;
  }

  void remove(const AddressRange& range) {
    const std::scoped_lock lock(mutex_);
    mappings_.erase(mappings_.lower_bound(range.start), mappings_.lower_bound(range.end()));
  }

 private:
  struct Mapped {
    AddressRange range;
    CUmemGenericAllocationHandle memory = 0;
  };

  mutable std::mutex mutex_;
  std::map<DeviceAddress, Mapped> mappings_;
};

}  // namespace gpurr
