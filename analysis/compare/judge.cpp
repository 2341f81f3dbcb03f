#include "analysis/compare/judge.h"

#include <cmath>

namespace gpurr::inline analysis {
namespace {

// The chance that an interval misses the true change. For parts, it is the chance that any of their intervals does.
constexpr double kRiskOfWhole = 0.05;
constexpr double kRiskOfParts = 0.01;

// A standard deviation, from a share of the time and an amount for each launch.
struct Noise {
  double share = 0;
  double nanosecondsPerLaunch = 0;
  double nanosecondsOfEachLaunch = 0;  // by itself, so that those of many partly cancel

  double of(const Judge::Samples& samples) const {
    return std::hypot(share * static_cast<double>(medianOf(samples.before).count()),
                      nanosecondsPerLaunch * static_cast<double>(samples.launches),
                      nanosecondsOfEachLaunch * std::sqrt(static_cast<double>(samples.launches)));
  }
};

// All repetitions in a process share an error, mostly of the same amount for every launch. docs/comparing.md says
// how that was measured. The figures for two builds in one process, whose code lies at other addresses, are a guess.
constexpr Noise kWholeBetweenProcesses{0.002, 70};
constexpr Noise kPartBetweenProcesses{0.005, 80, 400};
constexpr Noise kWholeWithinProcess{0.001};
constexpr Noise kPartWithinProcess{0.002, 16};

constexpr Nanoseconds kMinChangeBetweenProcesses{500};
constexpr Nanoseconds kMinChangeWithinProcess{100};

// Guesses, for runs with too few repetitions.
constexpr Noise kWholeOfRepetition{0.005};
constexpr Noise kPartOfRepetition{0.05, 500};
// What all launches of a kernel in one repetition are taken to share, where their own scatter is known.
constexpr Noise kPartOfManyLaunches{0.015, 250};

// A driver that makes launches slower is a change, so only what was seen between processes of one driver is excused.
double launchBiasOf(const Measured& before, const Measured& after) {
  constexpr double kMostSeen = 300;
  const Conditions& first = before.run.info.conditions;
  const Conditions& second = after.run.info.conditions;
  const bool areAlike =
      first.driverRelease == second.driverRelease && before.run.info.driverVersion == after.run.info.driverVersion &&
      before.device().profile.name == after.device().profile.name && !first.isPaced && !second.isPaced;
  if (!areAlike || std::min(first.emptyLaunch, second.emptyLaunch) <= Nanoseconds(0)) return 0;

  // It was measured in a stream, and says nothing of graphs.
  double launches = 0;
  double inStreams = 0;
  for (const Operation& operation : after.trace.operations) {
    if (operation.as<Launch>() == nullptr) continue;
    ++launches;
    if (!operation.isGraphNode) ++inStreams;
  }
  return std::clamp(static_cast<double>((second.emptyLaunch - first.emptyLaunch).count()), -kMostSeen, kMostSeen) *
         inStreams / std::max(1.0, launches);
}

std::optional<Comparison::Shift> shiftOf(const Difference& difference) {
  const auto [base, change, margin] = difference;
  if (base <= 0) return std::nullopt;
  return Comparison::Shift{change / base, (change - margin) / base, (change + margin) / base};
}

// A change counts if it is beyond what is tolerated, and its interval leaves out zero.
Verdict verdictOn(const Difference& difference, double tolerated) {
  if (std::abs(difference.change) <= tolerated) return Verdict::same;
  if (std::abs(difference.change) > difference.margin) return difference.change > 0 ? Verdict::slower : Verdict::faster;
  return difference.change > 0 ? Verdict::inconclusive : Verdict::same;
}

}  // namespace

Judge::Judge(const Measured& before, const Measured& after, const Criteria& criteria)
    : launchBias_(criteria.isInterleaved ? 0 : launchBiasOf(before, after)),
      threshold_(criteria.threshold.value_or(criteria.limits.total.threshold.value_or(kDefaultThreshold))),
      minChange_(criteria.minChange.value_or(criteria.limits.total.minChange.value_or(
          criteria.isInterleaved ? kMinChangeWithinProcess : kMinChangeBetweenProcesses))),
      isExact_((before.isExact() && after.isExact()) || before.run.repetitions == after.run.repetitions),
      isInterleaved_(criteria.isInterleaved) {}

// Overlapping launches share one delay, so the bias is only an upper bound. It may cancel a change, but never adds one.
Difference Judge::withoutBias(Difference difference, uint64_t launches) const {
  const double change = difference.change;
  difference.change =
      std::clamp(change - launchBias_ * static_cast<double>(launches), std::min(0.0, change), std::max(0.0, change));
  return difference;
}

void Judge::judgeWhole(Comparison::Row& row, const Samples& samples) const {
  const HiddenNoise noise{(isInterleaved_ ? kWholeWithinProcess : kWholeBetweenProcesses).of(samples),
                          kWholeOfRepetition.of(samples)};
  Difference difference =
      withoutBias(differenceOf(samples.before, samples.after, noise, kRiskOfWhole), samples.launches);
  if (isExact_) difference.margin = 0;
  const double tolerated = std::max(threshold_ * difference.base, static_cast<double>(minChange_.count()));
  row.shift = shiftOf(difference);
  row.verdict = verdictOn(difference, tolerated);
  if (isExact_ || row.verdict != Verdict::same) return;
  // To pass, the repetitions must show that the total is within the threshold. More repetitions would not reveal the
  // bias of the process, so it is left out here.
  const double ownMargin = differenceOf(samples.before, samples.after, {0, noise.ofRepetition}, kRiskOfWhole).margin;
  if (difference.change + ownMargin > tolerated) row.verdict = Verdict::inconclusive;
}

void Judge::judgePart(Comparison::Row& row, const Samples& samples, const Bounds& bounds, size_t parts) const {
  const HiddenNoise noise{
      (isInterleaved_ ? kPartWithinProcess : kPartBetweenProcesses).of(samples),
      samples.scatter ? std::hypot(*samples.scatter, kPartOfManyLaunches.of(samples)) : kPartOfRepetition.of(samples)};
  Difference difference = withoutBias(
      differenceOf(samples.before, samples.after, noise, kRiskOfParts / static_cast<double>(parts)), samples.launches);
  if (isExact_) difference.margin = 0;
  const Nanoseconds least = bounds.minChange.value_or(minChange_);
  row.shift = shiftOf(difference);
  row.verdict = verdictOn(difference, std::max(bounds.threshold.value_or(threshold_) * difference.base,
                                               static_cast<double>(least.count()) *
                                                   static_cast<double>(samples.areOfOneKernel ? samples.launches : 1)));
}

}  // namespace gpurr::inline analysis
