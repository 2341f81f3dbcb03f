// Replays traces without their programs: one in each of some partitions, or several side by side.
#pragma once

#include "analysis/compare/comparison.h"
#include "analysis/summary/deadline.h"
#include "api/backends.h"
#include "api/outcome.h"

namespace gpurr::api {

struct ReplayRequest {
  struct Entry {
    std::string path;  // TRACE, or TRACE#NAME for an NVTX range
    std::optional<PartitionSpec> partition;
    Priority priority = Priority::normal;  // among several traces
    bool takesRest = false;                // in place of a partition, it gets the SMs that the others leave
  };

  std::vector<Entry> traces;
  std::vector<PartitionSpec> partitions;  // a run for each; with several traces, one for those without their own
  PartitionRules rules;                   // for streams, kernels and launches, in every trace and run
  Selection launches;
  Pace pace = Pace::none;
  double standInScale = 1;
  bool keepsPlacement = false;
  bool widens = false;  // a launch that cannot run in its partition gets the smallest widening that it can run in
  Deadline deadline;
  BackendChoice backend;
  std::string output;  // if not empty, gets the trace with the new runs, without code or memory
};

struct Replayed {
  // Its last runs are the new ones. For several traces it holds all their work, and one run.
  Trace trace;
  size_t newRuns = 0;
  // For a dry run without times, the time that stands for one wave of blocks.
  std::optional<Nanoseconds> wave;

  // These two are empty unless several traces ran side by side.
  std::vector<Trace> members;
  std::vector<MemberRuns> byMember;

  Outcome outcome;

  std::span<const Run> runs() const { return std::span(trace.runs).last(newRuns); }
};

Replayed replay(const ReplayRequest& request, const Context& context = {});

}  // namespace gpurr::api
