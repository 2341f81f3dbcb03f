// Starts an unmodified program inside a partition.
#pragma once

#include <functional>

#include "gpu/partition_spec.h"

namespace gpurr::inline driver {

// The program replaces this process, so its signals and exit status are its own. `library` is libgpurr-mask.so.
[[noreturn]] void runConfined(const std::vector<std::string>& command, const PartitionSpec& partition,
                              const std::string& library, const std::function<void(const std::string&)>& tell);

}  // namespace gpurr::inline driver
