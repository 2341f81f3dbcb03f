// Puts the kernels of a new build into a recorded trace.
#pragma once

#include "fatbin/code_file.h"
#include "replayer/candidate.h"
#include "support/notes.h"
#include "traces/model/trace.h"

namespace gpurr::inline replayer {

struct Substitution {
  struct Unmatched {
    std::string kernel;
    std::string why;
    bool isInBuild = false;
  };

  Trace trace;  // the same work, without runs
  std::vector<std::string> matched;
  std::vector<Unmatched> unmatched;
  Notes notes;
};

// Kernels match by their signature and the layout of their parameters. A replaced module's globals go, with their
// recorded bytes, to those of the same name and size. `own` narrows the choice of kernels, and shapes their launches.
Substitution substitute(const Trace& trace, const fatbin::CodeFile& build, const Candidate& own = {});

}  // namespace gpurr::inline replayer
