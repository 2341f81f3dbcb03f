// What `replay` prints.
#pragma once

#include "replayer/side_by_side.h"

namespace gpurr::cli {

void printRuns(const Trace& trace, std::span<const Run> runs);
void printRunsAsJson(const Trace& trace, std::span<const Run> runs);

void printSideBySide(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs);
void printSideBySideAsJson(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs);

}  // namespace gpurr::cli
