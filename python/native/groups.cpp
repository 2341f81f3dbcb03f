// The ranks of a job.

#include "api/group.h"
#include "python/native/json_and_text.h"
#include "support/job_rank.h"

namespace gpurr::python {
namespace {

using namespace nb::literals;

Reports groupInfo(const Path& traces, const Watcher& watcher) {
  return watched(watcher, [&](const api::Context& context) -> Reports {
    const GroupSummary summary = api::groupInfo({traces}, context);
    for (const Diagnostic& note : summary.notes) context.note(note);
    return jsonAndTextOf(summary);
  });
}

Reports replayGroup(api::ReplayRequest request, const Path& traces, const OptionalText& partition,
                    const std::map<uint32_t, std::string>& partitionByRank, const Watcher& watcher) {
  request.traces = {{traces}};
  if (partition) request.partitions.emplace_back(*partition);
  std::map<uint32_t, PartitionSpec> byRank;
  for (const auto& [rank, text] : partitionByRank) byRank.emplace(rank, PartitionSpec(text));
  return watched(watcher, [&](const api::Context& context) -> Reports {
    const api::ReplayedGroup replayed = api::replayGroup(request, byRank, context);
    Reports reports = jsonAndTextOf(replayed);
    reports["outcome"] = asJson(replayed.outcome);
    return reports;
  });
}

}  // namespace

void bindGroups(nb::module_& module) {
  module.def("group_info", groupInfo, "traces"_a, "watcher"_a);
  module.def("pattern_for_ranks", patternForRanks, "pattern"_a);
  module.def("replay_group", replayGroup, "request"_a, "traces"_a, "partition"_a.none(), "rank_partition"_a,
             "watcher"_a);
}

}  // namespace gpurr::python
