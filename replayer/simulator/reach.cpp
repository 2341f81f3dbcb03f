#include "replayer/simulator/reach.h"

#include <cstring>

namespace gpurr::sim {
namespace {

// From the end of each live allocation to its start.
using LiveMemory = std::map<DeviceAddress, DeviceAddress>;

uint64_t bytesReachedBy(ByteView arguments, const LiveMemory& live) {
  if (live.empty()) return 0;
  std::map<DeviceAddress, DeviceAddress> lowestByEnd;
  for (; arguments.size() >= sizeof(DeviceAddress); arguments = arguments.subspan(sizeof(DeviceAddress))) {
    DeviceAddress word{};
    std::memcpy(&word, arguments.data(), sizeof(word));
    if (word < live.begin()->second) continue;
    const auto allocation = live.upper_bound(word);
    if (allocation == live.end() || word < allocation->second) continue;
    DeviceAddress& lowest = lowestByEnd.try_emplace(allocation->first, word).first->second;
    lowest = std::min(lowest, word);
  }
  uint64_t bytes = 0;
  for (const auto& [end, lowest] : lowestByEnd) bytes += end - lowest;
  return bytes;
}

}  // namespace

std::vector<float> bytesInReach(const Trace& trace) {
  LiveMemory live;
  for (const Allocation& allocation : trace.allocations) {
    if (allocation.atWindowStart) live[allocation.range.end()] = allocation.range.start;
  }
  std::vector<float> bytes(trace.operations.size());
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    float& reached = bytes[number(id)];
    operation.visit(
        [&](const Launch& launch) { reached = static_cast<float>(bytesReachedBy(launch.arguments, live)); },
        [&](const Copy& copy) { reached = 2 * static_cast<float>(copy.extent.bytes()); },
        [&](const Fill& fill) { reached = static_cast<float>(fill.extent.bytes()); },
        [&](const Allocate& made) { live[trace[made.allocation].range.end()] = trace[made.allocation].range.start; },
        [&](const Free& freed) { live.erase(trace[freed.allocation].range.end()); },
        [](const OneOf<RecordEvent, WaitForEvent, HostWait, Check, GraphLaunch> auto&) {});
  });
  return bytes;
}

}  // namespace gpurr::sim
