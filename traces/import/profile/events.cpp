#include "traces/import/profile/events.h"

#include <algorithm>
#include <array>

#include "traces/import/import.h"

namespace gpurr::inline traces {
namespace {

Dim3 dimensionsOf(std::string_view what, std::span<const int64_t> given, int64_t mostInX, int64_t mostOtherwise) {
  if (given.empty() || given.size() > 3) throw badInput("its {} should have three numbers", what);
  std::array<int64_t, 3> sizes = {1, 1, 1};
  std::ranges::copy(given, sizes.begin());
  if (std::ranges::min(sizes) < 1 || sizes[0] > mostInX || std::max(sizes[1], sizes[2]) > mostOtherwise) {
    throw badInput("CUDA allows no {} of {} by {} by {}", what, sizes[0], sizes[1], sizes[2]);
  }
  return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]), static_cast<uint32_t>(sizes[2])};
}

}  // namespace

void ProcessEvents::addCall(std::string_view function, int64_t correlation, Interval time, int64_t thread) {
  if (time == kImpossibleTime) return;
  const auto has = [&](std::string_view part) { return function.find(part) != std::string_view::npos; };
  if (has("Synchronize") || (has("Memcpy") && !has("Async") && !has("Graph"))) {
    hostWaits.push_back({time.end, correlation});
  }
  if (has("StreamWaitEvent")) streamWaits.push_back({time.start, correlation});
  constexpr std::array kOrdered = {"Launch", "Memcpy", "Memset", "EventRecord", "StreamWaitEvent"};
  if (correlation == kUnknownId || std::ranges::none_of(kOrdered, has)) return;
  Call& call = calls[correlation] = {time, thread};
  if (has("GraphLaunch")) call.kind = Call::Kind::graphLaunch;
  if (has("LaunchCooperative")) call.kind = Call::Kind::cooperativeLaunch;
}

const ProcessEvents::Call* ProcessEvents::callOf(int64_t correlation) const {
  const auto found = calls.find(correlation);
  return found == calls.end() ? nullptr : &found->second;
}

// Each piece of work comes with a call, and often with a wait or an annotation.
void ProfileEvents::count(uint64_t events) {
  events_ += events;
  if (events_ <= 4 * kMostImportedOperations) return;
  throw badInput("a profile is limited to {} kernels, copies, calls and ranges", 4 * kMostImportedOperations)
      .advising("a profile of fewer steps");
}

Interval profiledTime(int64_t startNs, int64_t durationNs) {
  constexpr int64_t kLatest = 4'100'000'000'000'000'000;
  constexpr int64_t kLongest = 100'000'000'000'000;
  if (startNs < -kLongest || startNs > kLatest || durationNs < 0 || durationNs > kLongest) return kImpossibleTime;
  return {Nanoseconds(startNs), Nanoseconds(startNs + durationNs)};
}

Dim3 gridOfSizes(std::span<const int64_t> sizes) { return dimensionsOf("grid", sizes, INT32_MAX, UINT16_MAX); }
Dim3 blockOfSizes(std::span<const int64_t> sizes) { return dimensionsOf("block", sizes, 1024, 1024); }

Extent extentOfBytes(int64_t bytes) {
  if (bytes < 0 || bytes > int64_t{1} << 50) throw badInput("no copy or fill has {} bytes", bytes);
  return {std::max<uint64_t>(1, bytes)};
}

}  // namespace gpurr::inline traces
