// The program's live allocations.
#pragma once

#include <atomic>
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
  CUdevice device = 0;  // of pooled and mapped memory, which belongs to no context

  // The host can store to it without telling the driver.
  bool isHostWritable() const { return kind == message::MemoryKind::pinned || kind == message::MemoryKind::managed; }
  bool belongsToDevice() const { return kind == message::MemoryKind::pooled || kind == message::MemoryKind::mapped; }
};

class MemoryRegistry {
 public:
  void add(const LiveAllocation& allocation);
  void remove(const LiveAllocation& allocation);

  std::optional<LiveAllocation> containing(DeviceAddress address) const;
  // The host-writable allocations that aligned words of `arguments` point into.
  std::vector<LiveAllocation> hostWritableIn(ByteView arguments) const;
  bool hasHadHostWritable() const { return hasHadHostWritable_; }
  // By address.
  std::vector<LiveAllocation> select(const std::function<bool(const LiveAllocation&)>& wanted) const;

 private:
  mutable std::mutex mutex_;
  std::map<DeviceAddress, LiveAllocation> byStart_;
  std::map<DeviceAddress, AddressRange> hostWritable_;
  std::atomic<bool> hasHadHostWritable_ = false;
};

}  // namespace gpurr
