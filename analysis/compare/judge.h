// Decides whether a difference in time is a change or noise.
#pragma once

#include "analysis/compare/comparison.h"
#include "analysis/summary/statistics.h"

namespace gpurr::inline analysis {

class Judge {
 public:
  Judge(const Measured& before, const Measured& after, const Criteria& criteria);

  // One time for each repetition.
  struct Samples {
    std::vector<Nanoseconds> before;
    std::vector<Nanoseconds> after;
    uint64_t launches = 0;
    bool areOfOneKernel = false;    // then the least change that counts is for each launch
    std::optional<double> scatter;  // of one run's sum, in nanoseconds, where its many launches show it
  };

  // The extra time that every launch took in the new run's process, whatever its work. It is not counted as a change.
  double launchBias() const { return launchBias_; }
  double threshold() const { return threshold_; }
  // These set the row's shift and verdict. A part is one of `parts` that are looked at together.
  void judgeWhole(Comparison::Row& row, const Samples& samples) const;
  void judgePart(Comparison::Row& row, const Samples& samples, const Bounds& bounds, size_t parts) const;

 private:
  Difference withoutBias(Difference difference, uint64_t launches) const;

  double launchBias_;  // in nanoseconds
  double threshold_;
  Nanoseconds minChange_;
  bool isExact_;  // both are simulated, or they are one and the same measurement
  bool isInterleaved_;
};

}  // namespace gpurr::inline analysis
