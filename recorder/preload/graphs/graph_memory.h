// The memory that one launch of a graph allocates and frees. In a trace it lives from before the launch until after it,
// so that a replay need not stop in the middle of a graph.
#pragma once

#include "recorder/preload/state/process.h"

namespace gpurr::inline recorder {

class GraphMemory {
 public:
  GraphMemory(Process& process, GraphRegistry::Executable& executable);

  // Whether one of the graph's nodes allocates it.
  bool contains(DeviceAddress address) const;

  // After a successful launch, before and after its nodes are sent. `window` is null if the launch is not recorded.
  // Only the first call of each does anything.
  void begin(const Outbox* window);
  void end(const Outbox* window);

 private:
  void release(DeviceAddress start, const Outbox* window);
  std::vector<AddressRange> temporaries() const;

  Process& process_;
  GraphRegistry::Executable& executable_;
  std::vector<AddressRange> all_;
  std::map<DeviceAddress, GraphNode::Allocate> kept_;  // which the graph does not free
  std::vector<DeviceAddress> freed_;                   // which the graph did not allocate
  std::vector<Serial> temporaries_;
  bool hasBegun_ = false;
};

}  // namespace gpurr::inline recorder
