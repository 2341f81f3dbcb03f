// Tells when each step of a batch has completed: by a timestamp where there is a QMD, or else by an event.
#pragma once

#include "driver/resources.h"
#include "gpu/qmd.h"
#include "replayer/hardware/issue/batches.h"

namespace gpurr::inline replayer {

class Markers {
 public:
  // The index that marks the batch's start.
  static constexpr size_t kStart = kMostStepsPerBatch;

  explicit Markers(const Driver& driver);

  void clear() { std::ranges::fill(timestamps_.get(), Timestamp{}); }
  DeviceAddress timestampOf(size_t index) const { return addressOf(&timestamps_.get()[index]); }
  // Right after the step was issued. The start comes first, and is always awaited.
  void mark(size_t index, CUstream stream, bool isTimestamped, bool isAwaited);
  // For another stream to wait for, if it was marked as awaited.
  CUevent eventOf(size_t index) const;

  bool isTimestamped(size_t index) const { return markers_[index].isTimestamped; }
  bool isComplete(size_t index) const;
  // From the start.
  Nanoseconds endOf(size_t index) const;
  uint64_t startOnGpuClock() const { return timestamps_.get()[kStart].gpuNanoseconds; }

 private:
  struct Marker {
    bool isTimestamped = false;
    Owned<CUevent> timed;
    Owned<CUevent> untimed;  // cheaper, where a timestamp has the time
  };

  const Driver& driver_;
  std::vector<Marker> markers_;
  Owned<std::span<Timestamp>> timestamps_;
};

}  // namespace gpurr::inline replayer
