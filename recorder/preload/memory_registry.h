// The program's live allocations.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "recorder/channel/messages.h"

namespace gpurr {

struct LiveAllocation {
  message::Serial serial{};
  message::MemoryKind kind{};
  AddressRange range;
  CUcontext context = nullptr;
  message::Serial module{};  // of a global
  std::string symbol;

  bool isVisibleIn(CUcontext other) const { return context == other || kind == message::MemoryKind::pinned; }
};

class MemoryRegistry {
 public:
  void add(const LiveAllocation& allocation);
  void remove(const LiveAllocation& allocation);

  std::optional<LiveAllocation> containing(DeviceAddress address) const;
  // By address.
  std::vector<LiveAllocation> select(const std::function<bool(const LiveAllocation&)>& wanted) const;

 private:
  mutable std::mutex mutex_;
  std::map<DeviceAddress, LiveAllocation> byStart_;
};

}  // namespace gpurr
