#include "replayer/job.h"

#include "support/error.h"
#include "support/text.h"

namespace gpurr::inline replayer {
namespace {

int32_t offsetOf(Priority priority) {
  constexpr int32_t kBeyondEveryStream = 2 * kMostStreamPriority + 1;
  switch (priority) {
    case Priority::low: return kBeyondEveryStream;
    case Priority::high: return -kBeyondEveryStream;
    case Priority::normal: break;
  }
  return 0;
}

}  // namespace

Setting Setting::of(const std::vector<std::string>& partitions) {
  Setting setting;
  for (const std::string& partition : partitions) setting.byMember.emplace_back().add({{}, PartitionSpec(partition)});
  return setting;
}

void requireWellFormed(const Job& job) {
  const size_t count = job.members.size();
  if (count == 0 || !std::ranges::all_of(job.members, &Member::trace))
    throw badInput("every member of a job needs a trace, and a job needs a member");
  if (job.protocol == Protocol::alone && count != 1)
    throw badInput("a job that runs alone has one member, not {}", count);
  if (job.protocol == Protocol::interleaved && count != 2)
    throw badInput("an interleaved job has two members, not {}", count);
}

std::vector<Tenant> tenantsOf(const Job& job, const Setting& setting) {
  if (const size_t given = std::max(setting.byMember.size(), setting.priorities.size()); given > job.members.size())
    throw badInput("the setting is for {}, and the job has {}", counted(given, "member"), job.members.size());
  if (!(setting.standInScale >= 0 && setting.standInScale <= 1000))
    throw badInput("the times of stand-ins can be multiplied by 0 to 1000, not by {}", setting.standInScale);
  std::vector<Tenant> tenants;
  for (const auto& [trace, launches, isMovable] : job.members) {
    const size_t index = tenants.size();
    tenants.push_back({trace,
                       {.partitions = index < setting.byMember.size() ? setting.byMember[index] : PartitionRules(),
                        .skippedLaunches = launches.skipped,
                        .timedLaunches = launches.timed,
                        .isPaced = setting.pace == Pace::recorded,
                        .priority = index < setting.priorities.size() ? offsetOf(setting.priorities[index]) : 0,
                        .widens = job.widens,
                        .standInScale = setting.standInScale}});
  }
  return tenants;
}

}  // namespace gpurr::inline replayer
