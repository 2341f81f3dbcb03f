// What a run has to say beside its numbers.
#pragma once

#include <string>
#include <vector>

namespace gpurr {

using Notes = std::vector<std::string>;

}  // namespace gpurr
