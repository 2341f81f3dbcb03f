// Replays one trace in partitions of many sizes.
#pragma once

#include "analysis/compare/scope.h"
#include "analysis/summary/statistics.h"
#include "analysis/sweep/scaling.h"
#include "replayer/backend.h"

namespace gpurr::inline analysis {

struct SweepOptions {
  std::vector<uint32_t> sizes;  // in SMs; if empty, the usual ones, and then every TPC just below what meets the target
  std::vector<std::string> layouts = {"packed", "spread"};
  std::optional<Target> target;
  size_t topKernels = 5;
  bool keepsRuns = false;                // otherwise Sweep::runs has only their `info`
  std::optional<Target> targetOfSecond;  // in a search for a split, where `target` is the first member's
  // Asked about twenty times a second. Once it says yes, the sweep returns what it has. May be empty.
  std::function<bool()> isInterrupted;
};

struct Sweep {
  struct Point {
    std::string partition;  // such as "48/packed"
    std::string layout;     // empty for the whole GPU
    uint32_t sms = 0;
    std::optional<std::string> obstacle;  // why it cannot run; then it has no times
    Nanoseconds time{};                   // the median of one occurrence
    Tail tail;
    std::vector<Nanoseconds> kernels;  // as Sweep::kernels
    Nanoseconds judged{};              // what the target is for: `time`, or a percentile
    double expectedError = 0;          // of a simulated time
  };
  struct Kernel {
    std::string name;
    std::optional<size_t> knee;
  };

  std::vector<Point> points;    // by size; the whole GPU is the last
  std::vector<Kernel> kernels;  // those that take longest on the whole GPU
  std::optional<size_t> knee;
  std::optional<Nanoseconds> target;
  std::optional<size_t> smallest;     // that meets the target
  std::optional<size_t> recommended;  // the smallest that meets it even if its time is off by its expected error
  std::vector<Run> runs;              // of the points that ran, the whole GPU's first
  Notes diagnostics;
  std::optional<double> percentile;  // that the target is for
  bool wasInterrupted = false;
};

// The job has one member, which is timed in `scope`'s launches.
Sweep sweep(LoadedJob& job, const Scope& scope, const SweepOptions& options);

}  // namespace gpurr::inline analysis
