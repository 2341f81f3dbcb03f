#include "replayer/simulator/reach.h"

#include <cstring>
#include <unordered_set>

namespace gpurr::sim {
namespace {

// Pointers that are closer than this lead into one buffer.
constexpr uint64_t kSmallestBuffer = 256;
// The last pointer into a pool reaches all the rest of it, which few threads would hardly use.
constexpr float kMostBytesOfThread = 1024;

// From the end of each live allocation to its start.
using LiveMemory = std::map<DeviceAddress, DeviceAddress>;

// From each pointer among the arguments to the end of its allocation, in the order of their addresses.
void findPointers(ByteView arguments, const LiveMemory& live, std::vector<AddressRange>& found) {
  found.clear();
  for (; arguments.size() >= sizeof(DeviceAddress); arguments = arguments.subspan(sizeof(DeviceAddress))) {
    DeviceAddress word{};
    std::memcpy(&word, arguments.data(), sizeof(word));
    if (word < live.begin()->second) continue;
    const auto allocation = live.upper_bound(word);
    if (allocation != live.end() && word >= allocation->second) found.push_back({word, allocation->first - word});
  }
  std::ranges::sort(found, {}, &AddressRange::start);
}

void visitPointersOfLaunches(const Trace& trace, const auto& visit) {
  if (trace.allocations.empty()) return;
  LiveMemory live;
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.atWindowStart) live[allocation.range.end()] = allocation.range.start;
  }
  std::vector<AddressRange> pointers;
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    operation.visit(
        [&](const Launch& launch) {
          if (live.empty()) return;
          findPointers(launch.arguments, live, pointers);
          visit(id, pointers);
        },
        [&](const Allocate& made) { live[trace[made.allocation].range.end()] = trace[made.allocation].range.start; },
        [&](const Free& freed) { live.erase(trace[freed.allocation].range.end()); },
        [](const OneOf<Copy, Fill, RecordEvent, WaitForEvent, HostWait, Check, GraphLaunch> auto&) {});
  });
}

std::vector<DeviceAddress> allPointersIn(const Trace& trace) {
  std::unordered_set<DeviceAddress> seen;
  visitPointersOfLaunches(trace, [&](OperationId /*id*/, std::span<const AddressRange> pointers) {
    for (const AddressRange& pointer : pointers) seen.insert(pointer.start);
  });
  std::vector<DeviceAddress> sorted(seen.begin(), seen.end());
  std::ranges::sort(sorted);
  return sorted;
}

}  // namespace

std::vector<float> bytesInReach(const Trace& trace) {
  std::vector<float> bytes(trace.operations.size());
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (const auto* copy = operation.as<Copy>()) bytes[number(id)] = 2 * static_cast<float>(copy->extent.bytes());
    if (const auto* fill = operation.as<Fill>()) bytes[number(id)] = static_cast<float>(fill->extent.bytes());
  });
  const std::vector<DeviceAddress> starts = allPointersIn(trace);
  visitPointersOfLaunches(trace, [&](OperationId id, std::span<const AddressRange> pointers) {
    const Launch& launch = *trace[id].as<Launch>();
    const float most =
        kMostBytesOfThread * static_cast<float>(launch.grid.volume()) * static_cast<float>(launch.block.volume());
    DeviceAddress counted{};
    for (const AddressRange& pointer : pointers) {
      if (pointer.start < counted) continue;
      const auto next = std::ranges::lower_bound(starts, pointer.start + kSmallestBuffer);
      counted = next != starts.end() ? std::min(*next, pointer.end()) : pointer.end();
      bytes[number(id)] += std::min(most, static_cast<float>(counted - pointer.start));
    }
  });
  return bytes;
}

}  // namespace gpurr::sim
