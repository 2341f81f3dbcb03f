// Counts the repetitions of a replay that took too long.
#pragma once

#include <algorithm>

#include "traces/model/run.h"

namespace gpurr::inline analysis {

using Deadline = std::optional<Nanoseconds>;

inline size_t missesOf(const Run& run, Deadline deadline) {
  return std::ranges::count_if(run.totals(), [&](Nanoseconds total) { return deadline && total > *deadline; });
}

}  // namespace gpurr::inline analysis
