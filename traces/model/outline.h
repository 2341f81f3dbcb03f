// A smaller form of a trace, for analyses that do not replay it.
#pragma once

#include <unordered_map>

#include "traces/model/trace.h"

namespace gpurr::inline traces {

// Without arguments and QMDs, which are most of a long trace's size in memory. It must not be replayed or saved.
Trace loadOutline(File file);

class Outliner {
 public:
  // For each operation in turn. Keeps only its QMD's shape and mask, in `shared`.
  void strip(Operation& operation, SharedQmds& shared);

 private:
  std::unordered_map<std::optional<TpcMask>, std::map<LaunchShape, uint32_t>> indices_;
};

}  // namespace gpurr::inline traces
