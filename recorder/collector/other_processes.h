// What /proc says about other processes.
#pragma once

#include <sys/types.h>

#include <string_view>

namespace gpurr::inline recorder {

// Zero if it has none, or has gone.
pid_t parentOf(pid_t process);
bool descendsFrom(pid_t process, pid_t ancestor);
// Whether it has mapped a file whose name holds this text. False if its mappings cannot be read.
bool hasMapped(pid_t process, std::string_view name);

}  // namespace gpurr::inline recorder
