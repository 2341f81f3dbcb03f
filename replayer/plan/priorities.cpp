#include "replayer/plan/priorities.h"

#include <set>

#include "support/diagnostics.h"

namespace gpurr::inline replayer {
namespace {

// The tenants that were given one priority.
struct Rank {
  std::set<int32_t, std::greater<>> wanted;  // by their streams, the least urgent first
  size_t levels = 1;
};
using Ranks = std::map<int32_t, Rank, std::greater<>>;

void shareOutLevels(Ranks& ranks, size_t levels) {
  for (size_t given = ranks.size(); given < levels; ++given) {
    const auto lacking = [](const auto& rank) {
      return std::ssize(rank.second.wanted) - static_cast<int64_t>(rank.second.levels);
    };
    const auto neediest = std::ranges::max_element(ranks, {}, lacking);
    if (lacking(*neediest) <= 0) return;
    ++neediest->second.levels;
  }
}

}  // namespace

void fitPriorities(std::span<Plan> plans, std::span<const Tenant> tenants, uint32_t levels) {
  Ranks ranks;
  for (size_t index = 0; index < plans.size(); ++index) {
    const Plan& plan = plans[index];
    Rank& rank = ranks[tenants[index].request.priority];
    for (const Step& step : plan.steps) rank.wanted.insert(plan.priorities[number(plan.trace[step.operation].stream)]);
  }
  if (ranks.size() == 1) {
    for (Plan& plan : plans) {
      for (int32_t& priority : plan.priorities) priority -= ranks.begin()->first;
    }
    return;
  }

  shareOutLevels(ranks, levels);
  std::map<int32_t, int32_t> fitted;
  size_t first = 0;
  for (const auto& [offset, rank] : ranks) {
    size_t position = 0;
    for (const int32_t priority : rank.wanted) {
      const size_t level = first + position++ * rank.levels / rank.wanted.size();
      fitted[priority] = -static_cast<int32_t>(std::min<size_t>(level, levels - 1));
    }
    first += rank.levels;
  }
  const size_t needed = fitted.size();
  for (Plan& plan : plans) {
    for (int32_t& priority : plan.priorities) priority = fitted[priority];
    if (needed > levels) plan.run.notes.push_back(diagnostics::prioritiesMerged(needed, levels));
  }
}

}  // namespace gpurr::inline replayer
