// The memory that kernels which talk to other GPUs keep for themselves: queues, flags and counters. Their stand-ins
// leave it alone, so it cannot end as it was recorded.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline replayer {

class PeersMemory {
 public:
  // That is what their arguments lead to, through any number of pointers, unless it holds what they exchange, or an
  // argument of another launch points into it.
  explicit PeersMemory(const Trace& trace);

  bool contains(AllocationId allocation) const { return !uses_.empty() && uses_[number(allocation)] == Use::peers; }
  // Whether a copy or a fill goes there, as when the library sets it up within the window.
  bool isSetUp(AllocationId allocation) const { return isSetUp_[number(allocation)]; }

 private:
  enum class Use : uint8_t { unknown, ordinary, peers };

  // Addresses recur, so several allocations may have had one.
  template <class Visit>
  void forEachOverlapping(const AddressRange& range, const Visit& visit) const;
  template <class Visit>
  void forEachPointedTo(ByteView bytes, const Visit& visit) const;
  void note(OperationId id, const Operation& operation);

  const Trace& trace_;
  std::vector<AllocationId> byStart_;
  std::vector<DeviceAddress> furthestEnd_;  // of those up to here
  std::vector<Use> uses_;
  std::vector<bool> isSetUp_;
  std::multimap<AllocationId, const Content*> uploads_;
};

}  // namespace gpurr::inline replayer
