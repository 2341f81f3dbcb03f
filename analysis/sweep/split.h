// Looks for the best way to divide a GPU between two members.
#pragma once

#include "analysis/sweep/sweep.h"

namespace gpurr::inline analysis {

struct SplitSearch {
  struct Share {
    std::string partition;
    uint32_t sms = 0;
    Nanoseconds time{};        // the mean, beside the other member
    double slowdown = 0;       // against having the whole GPU to itself
    Nanoseconds judged{};      // what its target is for: `time`, or a percentile
    double expectedError = 0;  // of a prediction, as a fraction

    double passesPerSecond() const { return ratioOf(std::chrono::seconds(1), time); }
  };
  struct Split {
    std::array<Share, 2> shares;
    std::optional<std::string> obstacle;  // why it cannot run; then it has no times
    std::optional<size_t> favoured;       // the member that has the higher priority
    bool isMeasured = false;

    double worstSlowdown() const { return std::max(shares[0].slowdown, shares[1].slowdown); }
  };

  Device device;
  std::array<Nanoseconds, 2> alone{};            // on the whole GPU
  Split shared;                                  // both on the whole GPU, for reference
  std::vector<Split> prioritised;                // likewise, with each member that has a target favoured in turn
  std::vector<Split> splits;                     // by the first member's size
  std::array<std::optional<Target>, 2> targets;  // each with its `time`
  std::optional<size_t> best;                    // see split_choice.h
  std::optional<size_t> recommended;  // the same, with the targets met even if a time is off by its expected error
  // Whether the simulator searched and a GPU confirmed. Only a measured split is then chosen.
  bool isConfirmed = false;
  std::optional<std::string> predictedBest;  // the first member's partition, by the simulator alone
  std::vector<RunInfo> runs;
  Notes diagnostics;
  bool wasInterrupted = false;

  bool hasTargets() const { return targets[0] || targets[1]; }
  // The one to use.
  std::optional<size_t> chosen() const { return recommended ? recommended : best; }
};

// The job has two members side by side. The first gets each size in each layout, and the second gets the rest.
SplitSearch searchSplits(LoadedJob& job, const SweepOptions& options);

// For a search that chooses its splits itself. The first runs the members unsplit, and so sets the targets.
SplitSearch measureUnsplit(LoadedJob& job, const SweepOptions& options);
void measureSplit(LoadedJob& job, const SweepOptions& options, SplitSearch& search, SplitSearch::Split& split);

}  // namespace gpurr::inline analysis
