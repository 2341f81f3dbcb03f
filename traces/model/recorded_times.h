// Makes a timeline of a recording, which holds only when its work was issued and when it ended.
#pragma once

#include "traces/model/record.h"

namespace gpurr::inline traces {

// From one kernel's end to the next one's start in a stream, on an H100. A recording's durations leave it out, as a
// profiler's do; a replay's include it, so that they add up to its total.
constexpr Nanoseconds kGapBeforeKernel{1250};
// From one completion to the next in a stream of kernels that do nothing, on an H100.
constexpr Nanoseconds kEmptyKernel{2000};

class RecordedTimes {
 public:
  void add(const Completions& completions);
  void add(const ClockSample& sample) { samples_.push_back(sample); }

  // Work starts when all that it waits for has ended, or when it reached the GPU, whichever is later.
  std::optional<Repetition> timeline(const std::vector<Stream>& streams,
                                     const std::vector<Operation>& operations) const;

 private:
  struct End {
    Completions::Clock clock{};
    Nanoseconds time{};
  };

  std::optional<Nanoseconds> endOf(OperationId operation) const;
  Nanoseconds onGpuClock(Nanoseconds host) const;

  std::vector<std::optional<End>> ends_;
  std::vector<ClockSample> samples_;
};

}  // namespace gpurr::inline traces
