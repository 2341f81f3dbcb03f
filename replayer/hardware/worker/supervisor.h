// Runs a replay in a child process, so that a fault, a crash or a kernel that never ends leaves someone to say so.
#pragma once

#include <functional>

#include "replayer/hardware/worker/progress.h"
#include "replayer/plan/side_by_side.h"

namespace gpurr {

// Returns what `replay` returns in the child, and throws what it throws. It gets a Progress for each tenant.
using Supervised = std::function<std::vector<Run>(std::span<Progress>)>;
std::vector<Run> supervise(std::span<const Tenant> tenants, Nanoseconds patience, const Supervised& replay);

}  // namespace gpurr
