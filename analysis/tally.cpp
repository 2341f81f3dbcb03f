#include "analysis/tally.h"

namespace gpurr {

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

}  // namespace gpurr
