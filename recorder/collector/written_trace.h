// A finished trace, as the one who triggered it is told of it.
#pragma once

#include <string>
#include <vector>

#include "traces/model/saving.h"

namespace gpurr::inline recorder {

struct WrittenTrace {
  std::string path;
  uint64_t bytes = 0;
  uint64_t launches = 0;
  std::vector<std::string> missing;  // empty if it is complete
  std::vector<Saving> savings;
};

}  // namespace gpurr::inline recorder
