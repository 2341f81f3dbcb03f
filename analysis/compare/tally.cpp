#include "analysis/compare/tally.h"

namespace gpurr::inline analysis {

Tally::Tally(const std::vector<OperationId>& work, const Run& run) : count(work.size()) {
  TailFinder finder(work.size() * run.repetitions.size());
  for (const Repetition& repetition : run.repetitions) {
    const std::span intervals = repetition.intervals();
    Nanoseconds sum{};
    for (const OperationId id : work) {
      if (number(id) >= intervals.size()) continue;
      if (const std::optional<Interval>& interval = intervals[number(id)]) {
        sum += interval->duration();
        finder.add(interval->duration());
      }
    }
    sums.push_back(sum);
  }
  tail = std::move(finder).tail();
}

std::vector<Tally> tallyEach(const std::vector<std::vector<OperationId>>& groups, const Run& run) {
  constexpr uint32_t kNone = ~uint32_t{0};
  std::vector<uint32_t> groupOf;
  std::vector<Tally> tallies(groups.size());
  std::vector<TailFinder> finders;
  for (uint32_t group = 0; group < groups.size(); ++group) {
    tallies[group].count = groups[group].size();
    finders.emplace_back(groups[group].size() * run.repetitions.size());
    for (const OperationId id : groups[group]) {
      if (number(id) >= groupOf.size()) groupOf.resize(number(id) + 1, kNone);
      groupOf[number(id)] = group;
    }
  }
  for (const Repetition& repetition : run.repetitions) {
    for (Tally& tally : tallies) tally.sums.emplace_back();
    const std::span intervals = repetition.intervals();
    for (size_t id = 0; id < std::min(intervals.size(), groupOf.size()); ++id) {
      const std::optional<Interval>& interval = intervals[id];
      if (!interval || groupOf[id] == kNone) continue;
      tallies[groupOf[id]].sums.back() += interval->duration();
      finders[groupOf[id]].add(interval->duration());
    }
  }
  for (size_t group = 0; group < groups.size(); ++group) tallies[group].tail = std::move(finders[group]).tail();
  return tallies;
}

}  // namespace gpurr::inline analysis
