// What `replay` prints.
#pragma once

#include "cli/deadline.h"
#include "replayer/side_by_side.h"

namespace gpurr::cli {

// "verified: 4 of 4 allocations identical"
std::string describe(const Verification& memory);

void printRuns(const Trace& trace, std::span<const Run> runs, Deadline deadline);
void printRunsAsJson(const Trace& trace, std::span<const Run> runs, Deadline deadline);

void printSideBySide(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs,
                     Deadline deadline);
void printSideBySideAsJson(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs,
                           Deadline deadline);

}  // namespace gpurr::cli
