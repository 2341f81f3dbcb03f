#include "traces/model/run.h"

#include <algorithm>

#include "support/long_vector.h"

namespace gpurr::inline traces {

std::string_view nameOf(RunOrigin origin) {
  switch (origin) {
    case RunOrigin::recording: return "recording";
    case RunOrigin::hardware: return "hw";
    case RunOrigin::simulator: return "sim";
    case RunOrigin::borrowed: return "borrowed";
    case RunOrigin::profiler: break;
  }
  return "profiler";
}

RunTraits RunTraits::usualFor(RunOrigin origin) {
  switch (origin) {
    case RunOrigin::simulator: return {.repeatsExactly = true};
    case RunOrigin::borrowed: return {};
    case RunOrigin::recording:
    case RunOrigin::hardware:
    case RunOrigin::profiler: break;
  }
  return {.isMeasured = true, .ranCode = true};
}

bool RunInfo::hasNarrowRules() const {
  return !areRulesKnown || std::ranges::any_of(grants, [](const Grant& grant) { return grant.selector.isNarrow(); });
}

std::vector<std::string> Conditions::throttling() const {
  constexpr auto kReasons = std::to_array<std::pair<uint64_t, const char*>>({
      {0x04, "its power cap"},
      {0x08, "a hardware slowdown"},
      {0x20 | 0x40, "its temperature"},
      {0x80, "its power supply"},
  });
  std::vector<std::string> reasons;
  for (const auto& [bits, reason] : kReasons) {
    if ((throttleReasons & bits) != 0) reasons.emplace_back(reason);
  }
  return reasons;
}

std::optional<Interval> Repetition::operator[](OperationId operation) const {
  return number(operation) < intervals_.size() ? intervals_[number(operation)] : std::nullopt;
}

void Repetition::set(OperationId operation, Interval interval) {
  while (number(operation) >= intervals_.size()) appendToLong(intervals_, std::optional<Interval>());
  intervals_[number(operation)] = interval;
  total_ = std::max(total_, interval.end);
}

std::vector<uint64_t> BlockPlacement::blocksPerSm(uint32_t smCount) const {
  std::vector<uint64_t> counts(smCount);
  for (const SmId sm : sms) ++counts.at(number(sm));
  return counts;
}

const Repetition* Run::typical() const {
  std::vector<const Repetition*> all;
  all.reserve(repetitions.size());
  for (const Repetition& repetition : repetitions) all.push_back(&repetition);
  return all.empty() ? nullptr : medianOf(all, &Repetition::total);
}

std::vector<Nanoseconds> Run::totals() const {
  if (!allTotals.empty()) return allTotals;
  std::vector<Nanoseconds> kept;
  kept.reserve(repetitions.size());
  for (const Repetition& repetition : repetitions) kept.push_back(repetition.total());
  return kept;
}

Nanoseconds Run::meanTotal() const {
  const std::vector<Nanoseconds> all = totals();
  if (all.empty()) return {};
  // The sum itself could overflow.
  Nanoseconds quotients{};
  Nanoseconds remainders{};
  for (const Nanoseconds total : all) {
    quotients += total / std::ssize(all);
    remainders += total % std::ssize(all);
  }
  return quotients + remainders / std::ssize(all);
}

std::optional<Nanoseconds> Run::durationOf(OperationId operation) const {
  std::vector<Nanoseconds> durations;
  for (const Repetition& repetition : repetitions) {
    if (const auto interval = repetition[operation]) durations.push_back(interval->duration());
  }
  return durations.empty() ? std::nullopt : std::optional(medianOf(std::move(durations)));
}

}  // namespace gpurr::inline traces
