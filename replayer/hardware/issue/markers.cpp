#include "replayer/hardware/issue/markers.h"

#include <atomic>
#include <cmath>

namespace gpurr::inline replayer {

Markers::Markers(const Driver& driver) : driver_(driver), timestamps_(allocatePinned<Timestamp>(driver, kStart + 1)) {
  while (markers_.size() <= kStart) {
    markers_.push_back({false, createEvent(driver, CU_EVENT_DEFAULT), createEvent(driver, CU_EVENT_DISABLE_TIMING)});
  }
}

void Markers::mark(size_t index, CUstream stream, bool isTimestamped, bool isAwaited) {
  markers_[index].isTimestamped = isTimestamped && (index == kStart || markers_[kStart].isTimestamped);
  if (!markers_[index].isTimestamped || isAwaited) driver_.eventRecord(eventOf(index), stream);
}

CUevent Markers::eventOf(size_t index) const {
  return isTimestamped(index) && index != kStart ? markers_[index].untimed.get() : markers_[index].timed.get();
}

bool Markers::isComplete(size_t index) const {
  if (!isTimestamped(index)) return driver_.eventQuery.succeeds(eventOf(index));
  return std::atomic_ref(timestamps_.get()[index].gpuNanoseconds).load(std::memory_order_acquire) != 0;
}

Nanoseconds Markers::endOf(size_t index) const {
  if (isTimestamped(index)) return Nanoseconds(timestamps_.get()[index].gpuNanoseconds - startOnGpuClock());
  float milliseconds = 0;
  driver_.eventElapsedTime(&milliseconds, eventOf(kStart), eventOf(index));
  return Nanoseconds(std::llround(static_cast<double>(milliseconds) * 1e6));
}

}  // namespace gpurr::inline replayer
