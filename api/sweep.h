// Times a trace in partitions of many sizes, or finds the best split of the GPU between two traces.
#pragma once

#include "analysis/sweep/split.h"
#include "api/backends.h"
#include "api/outcome.h"

namespace gpurr::api {

struct SweepRequest {
  struct NvtxRange {
    std::string glob;
  };
  struct Graph {
    uint64_t id = 0;
  };
  // What is timed: the whole trace by default.
  using Timed = std::variant<std::monostate, NvtxRange, Graph, LaunchSpan>;

  std::string trace;  // TRACE#NAME is the same as an NvtxRange in `timed`
  Timed timed;
  SweepOptions options;
  BackendChoice backend;
  std::string output;           // if not empty, gets the trace with all the runs, without code or memory
  bool keepsPlacement = false;  // in that file
  bool widens = false;          // as in ReplayRequest
};

struct Swept {
  Trace trace;
  Scope scope;
  Sweep sweep;
  Outcome outcome;
};

Swept sweep(const SweepRequest& request, const Context& context = {});

struct SplitRequest {
  std::array<std::string, 2> traces;  // TRACE, or TRACE#NAME for an NVTX range
  SweepOptions options = {.layouts = {"packed"}};
  BackendChoice backend;
  bool widens = false;  // as in ReplayRequest
  // Searches in the simulator, and measures at most this many splits on the GPU. By default that is done where a member
  // is a range and no backend is named.
  std::optional<uint32_t> confirmed;
};

struct FoundSplit {
  std::array<Trace, 2> traces;
  std::array<std::string, 2> ranges;  // empty for a whole trace
  SplitSearch search;
  Outcome outcome;
};

FoundSplit findSplit(const SplitRequest& request, const Context& context = {});

}  // namespace gpurr::api
