// What `replay` prints.
#pragma once

#include "cli/deadline.h"
#include "replayer/plan/side_by_side.h"

namespace gpurr::cli {

struct ReplayOutput {
  std::string trace;  // to write, if any
  bool isJson = false;
  bool listsAll = false;
};

// "verified: 4 of 4 allocations identical"
std::string describe(const Verification& memory);

void printRuns(const Trace& trace, std::span<const Run> runs, Deadline deadline, bool listsAll);
void printRunsAsJson(const Trace& trace, std::span<const Run> runs, Deadline deadline);

// For a dry run without times, whose clock counts waves of this length.
void printWavesAsJson(const Trace& trace, std::span<const Run> runs, Nanoseconds wave);

void printSideBySide(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs,
                     Deadline deadline);
void printSideBySideAsJson(const Trace& merged, std::span<const Tenant> tenants, std::span<const TenantRuns> runs,
                           Deadline deadline);

}  // namespace gpurr::cli
