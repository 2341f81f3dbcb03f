// Looks for the best way to divide a GPU between two traces.
#pragma once

#include "analysis/sweep/sweep.h"

namespace gpurr::inline analysis {

struct SplitSearch {
  struct Share {
    std::string partition;
    uint32_t sms = 0;
    Nanoseconds time{};        // the mean, beside the other trace
    double slowdown = 0;       // against having the whole GPU to itself
    double expectedError = 0;  // of a simulated time
  };
  struct Split {
    std::array<Share, 2> shares;
    std::optional<std::string> obstacle;  // why it cannot run; then it has no times

    double worstSlowdown() const { return std::max(shares[0].slowdown, shares[1].slowdown); }
  };

  std::array<Nanoseconds, 2> alone{};  // on the whole GPU
  Split shared;                        // both on the whole GPU, for reference
  std::vector<Split> splits;           // by the first trace's size
  std::optional<Nanoseconds> target;   // for the first trace
  // With a target, what is best for the second trace while the first meets it. Else what is best for whichever
  // suffers more.
  std::optional<size_t> best;
  std::optional<size_t> recommended;  // the same, with the target met even if a time is off by its expected error
  std::vector<RunInfo> runs;
  Notes diagnostics;
};

// The job has two members side by side. The first gets each size in each layout, and the second gets the rest.
SplitSearch searchSplits(LoadedJob& job, const SweepOptions& options);

}  // namespace gpurr::inline analysis
