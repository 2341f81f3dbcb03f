// Tells when each step of a batch has completed: by a stamp where there is a QMD, or else by an event.
#pragma once

#include "driver/resources.h"
#include "gpu/qmd.h"
#include "replayer/hardware/issue/batches.h"

namespace gpurr {

class Markers {
 public:
  // The index that marks the batch's start.
  static constexpr size_t kStart = kMostStepsPerBatch;

  explicit Markers(const Driver& driver);

  void clear() { std::ranges::fill(stamps_.get(), Stamp{}); }
  DeviceAddress stampOf(size_t index) const { return addressOf(&stamps_.get()[index]); }
  // Right after the step was issued. The start comes first, and is always awaited.
  void mark(size_t index, CUstream stream, bool isStamped, bool isAwaited);
  // For another stream to wait for, if it was marked as awaited.
  CUevent eventOf(size_t index) const;

  bool isStamped(size_t index) const { return markers_[index].isStamped; }
  bool isComplete(size_t index) const;
  // From the start.
  Nanoseconds endOf(size_t index) const;
  uint64_t startOnGpuClock() const { return stamps_.get()[kStart].gpuNanoseconds; }

 private:
  struct Marker {
    bool isStamped = false;
    Owned<CUevent> timed;
    Owned<CUevent> untimed;  // cheaper, where a stamp has the time
  };

  const Driver& driver_;
  std::vector<Marker> markers_;
  Owned<std::span<Stamp>> stamps_;
};

}  // namespace gpurr
