#include "analysis/compare/tally.h"

#include <cmath>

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

std::optional<double> scatterOf(const std::vector<std::pair<OperationId, OperationId>>& pairs, const Repetition& before,
                                const Repetition& after) {
  constexpr size_t kFewestLaunches = 10;
  std::vector<std::pair<double, double>> durations;
  double sumBefore = 0;
  double sumAfter = 0;
  for (const auto& [firstId, secondId] : pairs) {
    const std::optional<Interval> first = before[firstId];
    const std::optional<Interval> second = after[secondId];
    if (!first || !second) continue;
    durations.emplace_back(first->duration().count(), second->duration().count());
    sumBefore += durations.back().first;
    sumAfter += durations.back().second;
  }
  if (durations.size() < kFewestLaunches || sumBefore <= 0) return std::nullopt;
  // Launches differ in size, so each is held against its own counterpart, scaled by the change that they all share.
  double squares = 0;
  for (const auto& [first, second] : durations) squares += std::pow(second - first * sumAfter / sumBefore, 2);
  const auto count = static_cast<double>(durations.size());
  return std::sqrt(squares * count / (count - 1) / 2);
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
