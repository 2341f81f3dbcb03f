// Which memory a launch needs. Pointers lead to allocations, but a framework keeps many tensors in one, and a trace
// does not know where each ends. So parts are replaced by zeros, and left out if the launch's outputs stay the same.
#pragma once

#include "replayer/stepping/paused_replay.h"

namespace gpurr::inline replayer {

struct NeededMemory {
  std::set<AllocationId> allocations;
  std::set<PieceId> pieces;
  std::set<Place> pointers;  // all that were found
};

// `roots` are what the launch can reach besides its arguments and its module's globals. Without `outputs`, which the
// launch must repeat exactly, nothing is run and every allocation is taken whole.
NeededMemory findNeededMemory(PausedReplay& replay, const std::set<Place>& roots,
                              const std::optional<PieceChecksums>& outputs);

}  // namespace gpurr::inline replayer
