// The program's live allocations.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "driver/resources.h"
#include "recorder/channel/messages.h"
#include "recorder/preload/state/yielding_mutex.h"

namespace gpurr::inline recorder {

struct LiveAllocation {
  message::Serial serial{};
  message::MemoryKind kind{};
  AddressRange range;
  CUcontext context = nullptr;
  message::Serial module{};  // of a global
  std::string symbol;
  CUdevice device = 0;     // of pooled and mapped memory, which belongs to no context
  bool isShared = false;   // device memory that another process or the host can reach
  bool isOfGraph = false;  // a graph's launch may free it before the recorder knows

  // The host can store to it without telling the driver.
  bool isHostWritable() const { return kind == message::MemoryKind::pinned || kind == message::MemoryKind::managed; }
  bool isWrittenFromOutside() const { return isHostWritable() || isShared; }
  // A program may give memory that it has pinned back to the system, and never unpin it.
  bool isStillMapped() const;
  bool belongsToDevice() const { return kind == message::MemoryKind::pooled || kind == message::MemoryKind::mapped; }
  bool isVisibleIn(CUcontext viewer, CUdevice viewersDevice) const {
    return belongsToDevice() ? device == viewersDevice : isHostWritable() || context == viewer;
  }
};

class MemoryRegistry {
 public:
  void add(const LiveAllocation& allocation);
  // Call it before the memory is freed.
  void remove(const LiveAllocation& allocation);
  // Whoever holds this keeps remove() waiting, and so can have the GPU read what is listed here.
  YieldingMutex& removals() const { return removals_; }
  // For reads that go on without that lock: remove() calls `finish` first. Making and destroying the result need the
  // lock.
  using FinishReading = std::function<void(message::Serial allocation)>;
  using Reader = std::list<FinishReading>::iterator;
  Owned<Reader> addReader(FinishReading finish);
  bool has(message::Serial allocation, DeviceAddress within) const;

  std::optional<LiveAllocation> containing(DeviceAddress address) const;
  // Of the allocations that are written from outside, those that aligned words of `arguments` point into.
  std::vector<LiveAllocation> writtenFromOutsideIn(ByteView arguments) const;
  bool isAnyWrittenFromOutside(std::span<const DeviceAddress> sorted) const;
  bool hasHadAnyWrittenFromOutside() const { return hasHadAnyWrittenFromOutside_; }
  // By address.
  std::vector<LiveAllocation> select(const std::function<bool(const LiveAllocation&)>& wanted) const;

 private:
  mutable YieldingMutex removals_;
  std::list<FinishReading> readers_;
  mutable std::mutex mutex_;
  std::map<DeviceAddress, LiveAllocation> byStart_;
  std::map<DeviceAddress, AddressRange> writtenFromOutside_;
  std::atomic<bool> hasHadAnyWrittenFromOutside_ = false;
};

}  // namespace gpurr::inline recorder
