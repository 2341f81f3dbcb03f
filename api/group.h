// The calls for a group: the traces of a job's ranks.
#pragma once

#include "analysis/ranks/group_comparison.h"
#include "api/compare.h"
#include "api/replay.h"

namespace gpurr::api {

// A folder, or a pattern such as "step.rank*.gpurr" that is no file's own name.
bool namesGroup(const std::string& name);
// Several files are a group if all are named by rank, and one talks to other GPUs. Others are replayed side by side.
bool nameGroup(const std::vector<std::string>& names);

GroupSummary groupInfo(const std::vector<std::string>& names, const Context& context = {});

struct ReplayedGroup {
  GroupSummary summary;
  std::vector<Run> runs;  // in the order of the summary's ranks
  Outcome outcome;
};
// In the simulator. The request's output is named by rank, as a recording's is.
ReplayedGroup replayGroup(const ReplayRequest& request, const std::map<uint32_t, PartitionSpec>& byRank,
                          const Context& context = {});

// Whether either side names a group.
bool comparesGroups(const CompareRequest& request);
GroupComparison compareGroups(const CompareRequest& request, const Context& context = {});

}  // namespace gpurr::api
