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
// Whether the file's name has such a part.
bool isNamedByRank(const std::string& path);
// Whether it has that of this rank, right before its extension.
bool endsWithRank(const std::string& path, uint32_t rank);

}  // namespace gpurr
