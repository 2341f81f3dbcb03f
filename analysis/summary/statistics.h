// What repeated measurements say, and how sure that is.
#pragma once

#include <vector>

#include "traces/model/run.h"

namespace gpurr::inline analysis {

struct Tail {
  Nanoseconds p99{};  // by nearest rank, so it is the largest unless there are more than 99 values
  Nanoseconds largest{};
};

// Keeps little more than the largest hundredth of what it is given.
class TailFinder {
 public:
  explicit TailFinder(size_t mostValues) : kept_(mostValues / 100 + 1) {}

  void add(Nanoseconds value) {
    ++count_;
    if (value <= floor_) return;
    largest_.push_back(value);
    if (largest_.size() >= 2 * kept_) floor_ = keepLargest(kept_);
  }
  // Zero for no values.
  Tail tail() &&;

 private:
  // Returns the smallest value that it keeps.
  Nanoseconds keepLargest(size_t count);

  size_t kept_;
  size_t count_ = 0;
  Nanoseconds floor_ = Nanoseconds::min();
  std::vector<Nanoseconds> largest_;
};

Tail tailOf(const std::vector<Nanoseconds>& values);
std::vector<Nanoseconds> totalsOf(const Run& run);

// With fewer repetitions than this, a run's spread cannot be estimated.
constexpr size_t kFewestRepetitions = 3;

// Standard deviations, in nanoseconds, that a run's repetitions cannot show.
struct HiddenNoise {
  double ofRun = 0;         // an error that all repetitions of a run share
  double ofRepetition = 0;  // the spread that is assumed if there are too few repetitions
};

// The difference of two medians, in nanoseconds.
struct Difference {
  double base = 0;
  double change = 0;
  double margin = 0;  // half the width of the confidence interval
};

// `risk` is the chance that the interval misses the true change.
Difference differenceOf(const std::vector<Nanoseconds>& before, const std::vector<Nanoseconds>& after,
                        const HiddenNoise& noise, double risk);

// The t that Student's distribution exceeds, in either direction, with that chance.
double criticalT(double risk, uint32_t degreesOfFreedom);

}  // namespace gpurr::inline analysis
