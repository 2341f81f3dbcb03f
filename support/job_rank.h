// A process's place in a job of several, and the names of its traces.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/basics.h"

namespace gpurr {

struct JobRank {
  std::string job;  // what its launcher calls it; may be empty
  uint32_t rank = 0;
  uint32_t size = 0;
  bool operator==(const JobRank&) const = default;
};

// As torchrun, mpirun or srun has set it. Nothing in a job of one process.
std::optional<JobRank> rankInEnvironment();

// "step.rank3.gpurr" for "step.gpurr".
std::string pathForRank(const std::string& path, uint32_t rank);
// "step.rank*.gpurr" for "step.gpurr": what matches the paths of all ranks.
std::string patternForRanks(const std::string& pattern);
// Whether the file's name has a part such as ".rank3".
bool isNamedByRank(const std::string& path);
// Whether it has that of this rank, right before its extension.
bool endsWithRank(const std::string& path, uint32_t rank);

}  // namespace gpurr
