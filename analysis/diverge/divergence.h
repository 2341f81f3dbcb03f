// Where two replays, or the repeats of one, first compute different things.
#pragma once

#include "replayer/stepping/paused_replay.h"

namespace gpurr::inline analysis {

struct Divergence {
  // `result` is another one from the same code, arguments and inputs.
  enum class Cause : uint8_t { code, arguments, inputs, result };

  struct Site {
    uint64_t launch = 0;
    std::string kernel;
  };
  struct First {
    std::optional<Site> before;  // one of these two may be missing
    std::optional<Site> after;
    Cause cause{};
    std::string detail;

    const Site& site() const { return after ? *after : before.value(); }
  };
  // A kernel of one trace that does not always give the same results from the same memory.
  struct Unsteady {
    Site first;
    bool dependsOnPartition = false;  // else it varies from run to run
    uint64_t launches = 0;
  };

  std::vector<std::string> traces;
  uint64_t agreeing = 0;  // launches; with two traces, those before the first that does not
  std::optional<First> first;
  std::vector<Unsteady> unsteady;
  Notes doubts;  // what could not be compared

  std::string_view verdict() const {
    if (first) return "diverged";
    return doubts.empty() ? "same" : "inconclusive";
  }
};

std::string_view nameOf(Divergence::Cause cause);

// Both must stand at their starts. Outputs within a tolerance count as the same.
Divergence findDivergence(PausedReplay& before, PausedReplay& after, std::span<const Tolerance> tolerances);

// Runs every launch `repeats` times under each of the replay's settings, always from the same memory. `partitions` has
// a name for each setting.
Divergence findUnsteadyKernels(PausedReplay& replay, const std::vector<std::string>& partitions, uint32_t repeats);

}  // namespace gpurr::inline analysis
