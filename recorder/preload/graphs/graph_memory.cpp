#include "recorder/preload/graphs/graph_memory.h"

#include <algorithm>

namespace gpurr::inline recorder {

using message::MemoryKind;

GraphMemory::GraphMemory(Process& process, GraphRegistry::Executable& executable)
    : process_(process), executable_(executable) {
  for (const GraphNode* node : executable.outline().otherNodes) {
    if (const auto* allocate = node->as<GraphNode::Allocate>(); allocate != nullptr && allocate->range.size > 0) {
      all_.push_back(allocate->range);
      kept_[allocate->range.start] = *allocate;
    }
    if (const auto* free = node->as<GraphNode::Free>(); free != nullptr && kept_.erase(free->address) == 0)
      freed_.push_back(free->address);
  }
}

bool GraphMemory::contains(DeviceAddress address) const {
  return std::ranges::any_of(all_, [&](const AddressRange& range) { return range.contains(address); });
}

// Unlike other fresh memory this cannot be cleared first: the driver refuses to touch it before the launch.
void GraphMemory::begin(const Outbox* window) {
  if (std::exchange(hasBegun_, true)) return;
  const auto announce = [&](Serial serial, const AddressRange& range) {
    if (window != nullptr) window->send(message::Allocated{issuedNow(), serial, MemoryKind::pooled, range});
    return serial;
  };
  // What a launch frees automatically and then allocates again keeps its address and its bytes, so it stays as it is.
  for (const AddressRange& earlier : std::exchange(executable_.allocated, {})) {
    const auto again = kept_.find(earlier.start);
    if (executable_.has(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) &&
        (again == kept_.end() || again->second.range != earlier)) {
      release(earlier.start, window);
    }
  }
  for (const auto& [start, kept] : kept_) {
    executable_.allocated.push_back(kept.range);
    if (process_.memory.containing(start)) continue;
    process_.memory.add({.serial = announce(nextSerial(), kept.range),
                         .kind = MemoryKind::pooled,
                         .range = kept.range,
                         .device = kept.device,
                         .isOfGraph = true});
  }
  if (window == nullptr) return;
  for (const AddressRange& range : temporaries()) temporaries_.push_back(announce(nextSerial(), range));
}

// Nothing is checked here, since the memory is gone by the time that the host could read it.
void GraphMemory::end(const Outbox* window) {
  for (const Serial serial : std::exchange(temporaries_, {})) {
    if (window != nullptr) window->send(message::Freed{issuedNow(), serial});
  }
  for (const DeviceAddress start : std::exchange(freed_, {})) release(start, window);
}

void GraphMemory::release(DeviceAddress start, const Outbox* window) {
  const std::optional<LiveAllocation> allocation = process_.memory.containing(start);
  if (!allocation || allocation->kind != MemoryKind::pooled) return;
  process_.memory.remove(*allocation);
  if (window != nullptr) window->send(message::Freed{issuedNow(), allocation->serial});
}

// A graph uses an address again once it has freed it, but the live allocations of a trace must not overlap. So these
// are the stretches that some node allocates, without those that are kept.
std::vector<AddressRange> GraphMemory::temporaries() const {
  struct Change {
    int allocated = 0;
    int kept = 0;
  };
  std::map<DeviceAddress, Change> changes;
  for (const AddressRange& range : all_) {
    ++changes[range.start].allocated;
    --changes[range.end()].allocated;
  }
  for (const auto& [start, kept] : kept_) {
    ++changes[start].kept;
    --changes[kept.range.end()].kept;
  }
  std::vector<AddressRange> stretches;
  Change depth;
  bool isOpen = false;
  for (const auto& [address, change] : changes) {
    if (isOpen) stretches.back().size = address - stretches.back().start;
    depth = {depth.allocated + change.allocated, depth.kept + change.kept};
    const bool wasOpen = std::exchange(isOpen, depth.allocated > 0 && depth.kept == 0);
    if (isOpen && !wasOpen) stretches.push_back({address, 0});
  }
  return stretches;
}

}  // namespace gpurr::inline recorder
