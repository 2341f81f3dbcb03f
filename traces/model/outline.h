// A smaller form of a trace, for analyses that do not replay it.
#pragma once

#include <unordered_map>

#include "traces/model/trace.h"

namespace gpurr::inline traces {

// Without QMDs, and with only the first launches' arguments: those two are most of a long trace's size in memory.
// It must not be replayed or saved.
Trace loadOutline(File file);

class Outliner {
 public:
  // For each operation in turn. Keeps only its QMD's shape and mask, in `shared`.
  void strip(Operation& operation, SharedQmds& shared);

 private:
  static constexpr uint64_t kMostArgumentBytes = 8 * kMiB;

  uint64_t argumentBytes_ = 0;
  std::unordered_map<std::optional<TpcMask>, std::map<LaunchShape, uint32_t>> indices_;
};

}  // namespace gpurr::inline traces
