// One measurement of a workload. trace.capnp says what each field means.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/topology.h"
#include "gpu/work_selector.h"
#include "support/notes.h"
#include "traces/model/workload.h"

namespace gpurr::inline traces {

enum class RunId : uint32_t {};
// Where a run's times come from.
enum class RunOrigin : uint8_t { recording, hardware, simulator, profiler, borrowed };

// "recording", "hw", "sim", "profiler" or "borrowed", as in JSON.
std::string_view nameOf(RunOrigin origin);

// What a reader of a run needs to know about whatever made it.
struct RunTraits {
  bool isMeasured = false;  // else its times are predicted or borrowed
  bool repeatsExactly = false;
  bool ranCode = false;

  static RunTraits usualFor(RunOrigin origin);
  bool operator==(const RunTraits&) const = default;
};

// For an even count it is the lower middle value, so the answer is always a value that was measured.
template <class T, class Key = std::identity>
T medianOf(std::vector<T> values, Key key = {}) {
  const auto middle = values.begin() + (values.size() - 1) / 2;
  std::ranges::nth_element(values, middle, {}, key);
  return *middle;
}

struct Verification {
  struct Counts {
    uint64_t identical = 0;
    uint64_t different = 0;
    uint64_t nondeterministic = 0;
    uint64_t close = 0;
    uint64_t withinSpread = 0;  // a part of the nondeterministic

    uint64_t total() const { return identical + different + nondeterministic + close; }
    bool operator==(const Counts&) const = default;
  };
  Counts allocations;
  Counts downloads;
  Counts globals;
  uint64_t uncheckedParts = 0;

  bool differs() const { return allocations.different + downloads.different + globals.different > 0; }
  uint64_t varying() const {
    return allocations.nondeterministic + downloads.nondeterministic + globals.nondeterministic;
  }
  uint64_t withinSpread() const { return allocations.withinSpread + downloads.withinSpread + globals.withinSpread; }
  // Every result was checked and passed, and a replay that left out the work would not have.
  bool isVerified() const {
    const bool hasResults = allocations.total() + downloads.total() + globals.total() > 0;
    return hasResults && !differs() && varying() == withinSpread() && uncheckedParts == 0;
  }
  bool operator==(const Verification&) const = default;
};

struct Conditions {
  uint32_t smClockMhz = 0;
  uint32_t memoryClockMhz = 0;
  uint64_t throttleReasons = 0;
  std::string mechanism;
  bool isPaced = false;
  std::string sharing;
  std::string driverRelease;
  Nanoseconds issueTime{};
  Nanoseconds emptyLaunch{};

  // Why the clocks were slowed, in words. Being idle or locked to a speed does not count.
  std::vector<std::string> throttling() const;
  bool operator==(const Conditions&) const = default;
};

// A partition rule, and the SMs that it came to mean.
struct Grant {
  std::string rule;  // for display; see rule_text.h
  std::vector<SmId> asked, granted, seen;
  WorkSelector selector;
  std::string partition;  // as it was asked for
  uint32_t member = 0;    // which of the traces that ran side by side it was for

  bool operator==(const Grant&) const = default;
};

struct RunInfo {
  RunOrigin origin = RunOrigin::recording;
  std::optional<Device> device;
  uint32_t driverVersion = 0;
  std::string partition = "all";  // for display; see rule_text.h
  std::vector<SmId> sms;
  std::optional<Verification> memory;
  Notes notes;
  bool isCalibrated = false;
  float expectedError = 0;
  Conditions conditions;
  std::vector<Grant> grants;
  Nanoseconds placementPass{};
  std::optional<RunTraits> statedTraits;
  bool areRulesKnown = true;  // false if they were stored as text that cannot be parsed

  RunTraits traits() const { return statedTraits.value_or(RunTraits::usualFor(origin)); }
  // Whether a rule gave some of the work a partition of its own.
  bool hasNarrowRules() const;
  bool computedOtherResults() const { return memory && memory->differs(); }
  bool operator==(const RunInfo&) const = default;
};

// One pass over the workload.
class Repetition {
 public:
  std::optional<Interval> operator[](OperationId operation) const;
  void set(OperationId operation, Interval interval);
  const std::vector<std::optional<Interval>>& intervals() const { return intervals_; }
  // From zero, where the first work starts, to the last end.
  Nanoseconds total() const { return total_; }
  bool operator==(const Repetition&) const = default;

 private:
  std::vector<std::optional<Interval>> intervals_;
  Nanoseconds total_{};
};

// By block. Starts count from the launch's.
struct BlockPlacement {
  std::vector<SmId> sms;
  std::vector<Nanoseconds> starts;

  std::vector<uint64_t> blocksPerSm(uint32_t smCount) const;
  bool operator==(const BlockPlacement&) const = default;
};

struct Run {
  RunInfo info;
  std::vector<Repetition> repetitions;
  std::map<OperationId, BlockPlacement> placement;
  std::map<OperationId, Bytes> qmds;
  // Where `repetitions` is only a sample, the total of every repetition that was made. It is not stored.
  std::vector<Nanoseconds> allTotals;

  // The repetition with the median total; null if the run has no times.
  const Repetition* typical() const;
  // Of every repetition, kept or not.
  std::vector<Nanoseconds> totals() const;
  Nanoseconds meanTotal() const;
  // The median over the repetitions.
  std::optional<Nanoseconds> durationOf(OperationId operation) const;
  bool operator==(const Run&) const = default;
};

}  // namespace gpurr::inline traces
