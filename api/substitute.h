// Tries other code in place of a trace's kernels: one build against the recorded ones, or several against each other.
#pragma once

#include "api/replay.h"
#include "replayer/candidate.h"
#include "replayer/stepping/output_check.h"

namespace gpurr::api {

struct SubstituteRequest {
  std::string build;  // as Candidate::parse takes it
  std::vector<Tolerance> tolerances;
  Criteria criteria;
  bool allowsDrift = false;  // errors within the tolerances may grow beyond them in later launches
};

struct Substituted {
  Comparison comparison;
  std::optional<Verification> results;  // of the new kernels; empty if none matched
  Outcome outcome;
  std::optional<OutputCheck> outputs;  // likewise
};

// Always on hardware. `replay` has one trace, at most one partition, and no deadline.
Substituted replaySubstituted(const ReplayRequest& replay, const SubstituteRequest& request,
                              const Context& context = {});

struct RankRequest {
  std::vector<std::string> builds;
  std::vector<Tolerance> tolerances;
};

struct Ranking {
  // Medians. Each candidate takes turns with the recorded kernels in a process of its own.
  struct Time {
    Nanoseconds recorded{};
    Nanoseconds renewed{};
    size_t rank = 0;  // from 1

    double ratio() const {
      return static_cast<double>(renewed.count()) / std::max(1.0, static_cast<double>(recorded.count()));
    }
  };
  struct Entry {
    // From the best to the worst. A candidate fails if it does not compile, match, load or run.
    enum class Status : uint8_t { correct, unchecked, wrong, failed };

    std::string name;
    Status status = Status::failed;
    Phrase why;  // unless it is correct
    std::optional<OutputCheck> outputs;
    // These are for a correct one.
    Time own;  // of the launches that it replaces, added up
    Time step;
    bool drifts = false;  // the step's results end beyond the tolerances
  };

  std::vector<Entry> entries;  // the correct ones first, by their own time
  Outcome outcome;
};

std::string_view nameOf(Ranking::Entry::Status status);

// A candidate is correct if each of its launches gives the recorded kernel's outputs. `replay` is as above, and has no
// output.
Ranking rankSubstitutes(const ReplayRequest& replay, const RankRequest& request, const Context& context = {});

}  // namespace gpurr::api
