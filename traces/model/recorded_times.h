// Makes a timeline of a recording, which holds only when its work was issued and when it ended.
#pragma once

#include "support/paged_vector.h"
#include "traces/model/ordering.h"
#include "traces/model/record.h"

namespace gpurr::inline traces {

// From one kernel's end to the next one's start in a stream, on an H100. A recording's durations leave it out, as a
// profiler's do; a replay's include it, so that they add up to its total.
constexpr Nanoseconds kGapBeforeKernel{1250};
// From one completion to the next in a stream of kernels that do nothing, on an H100.
constexpr Nanoseconds kEmptyKernel{2000};

class RecordedTimes {
 public:
  explicit RecordedTimes(uint64_t memory = PagedBytes::kAllInMemory) : memory_(memory), ends_(memory) {}

  void add(const Completions& completions);
  void add(const ClockSample& sample) { samples_.push_back(sample); }
  bool isEmpty() const { return ends_.size() == 0 || samples_.empty(); }

  std::optional<Repetition> timeline(const std::vector<Stream>& streams,
                                     const std::vector<Operation>& operations) const;

 private:
  friend class RecordedTimeline;

  struct End {
    Completions::Clock clock{};
    Nanoseconds time{};
  };

  std::optional<Nanoseconds> endOf(OperationId operation) const;
  Nanoseconds onGpuClock(Nanoseconds host) const;

  uint64_t memory_;
  PagedVector<std::optional<End>> ends_;
  std::vector<ClockSample> samples_;
};

// Work starts when all that it waits for has ended, or when it reached the GPU, whichever is later.
class RecordedTimeline {
 public:
  // `times` must be whole, and not empty.
  RecordedTimeline(const RecordedTimes& times, const std::vector<Stream>& streams);

  // Takes every operation in turn.
  void add(OperationId id, const Operation& operation);

  // Once all have been added. The first work starts at zero.
  std::optional<Interval> operator[](OperationId id) const;
  Nanoseconds total() const { return intervals_.size() > 0 ? end_ - origin_ : Nanoseconds(); }

 private:
  const RecordedTimes& times_;
  Ordering ordering_;
  std::vector<Nanoseconds> streamFree_;
  PagedVector<Nanoseconds> finished_;
  PagedVector<std::optional<Interval>> intervals_;
  Nanoseconds origin_ = Nanoseconds::max();
  Nanoseconds end_ = Nanoseconds::min();
};

}  // namespace gpurr::inline traces
