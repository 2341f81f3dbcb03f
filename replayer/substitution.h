// Puts the kernels of a new build into a recorded trace.
#pragma once

#include "fatbin/code_file.h"
#include "support/notes.h"
#include "traces/model/trace.h"

namespace gpurr::inline replayer {

struct Substitution {
  struct Unmatched {
    std::string kernel;
    std::string why;
  };

  Trace trace;  // the same work, without runs
  std::vector<std::string> matched;
  std::vector<Unmatched> unmatched;
  Notes notes;
};

// Kernels match by their signature and the layout of their parameters. A replaced module's globals go, with their
// recorded bytes, to those of the same name and size.
Substitution substitute(const Trace& trace, const fatbin::CodeFile& build);

}  // namespace gpurr::inline replayer
