#include "analysis/judge.h"

#include <cmath>

namespace gpurr {
namespace {

// The chance that an interval misses; for parts, that any of theirs does.
constexpr double kRiskOfWhole = 0.05;
constexpr double kRiskOfParts = 0.01;

// A standard deviation, from a share of the time and an amount for each launch.
struct Noise {
  double share = 0;
  double nanosecondsPerLaunch = 0;

  double of(const Judge::Samples& samples) const {
    return std::hypot(share * static_cast<double>(medianOf(samples.before).count()),
                      nanosecondsPerLaunch * static_cast<double>(samples.launches));
  }
};

// All repetitions of a process are off together, mostly by the same amount for every launch. docs/comparing.md says
// how that was measured. Code that takes turns in one process still lies at other addresses; that much is a guess.
constexpr Noise kWholeBetweenProcesses{0.002, 70};
constexpr Noise kPartBetweenProcesses{0.005, 80};
constexpr Noise kWholeWithinProcess{0.001};
constexpr Noise kPartWithinProcess{0.002, 16};

constexpr Nanoseconds kMinChangeBetweenProcesses{500};
constexpr Nanoseconds kMinChangeWithinProcess{100};

// Guesses, for runs with too few repetitions.
constexpr Noise kWholeOfRepetition{0.005};
constexpr Noise kPartOfRepetition{0.05, 500};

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
    : threshold_(criteria.threshold.value_or(criteria.limits.total.threshold.value_or(kDefaultThreshold))),
      minChange_(criteria.minChange.value_or(criteria.limits.total.minChange.value_or(
          criteria.isInterleaved ? kMinChangeWithinProcess : kMinChangeBetweenProcesses))),
      isExact_((before.isExact() && after.isExact()) || before.run.repetitions == after.run.repetitions),
      isInterleaved_(criteria.isInterleaved) {}

void Judge::judgeWhole(Comparison::Row& row, const Samples& samples) const {
  const HiddenNoise noise{(isInterleaved_ ? kWholeWithinProcess : kWholeBetweenProcesses).of(samples),
                          kWholeOfRepetition.of(samples)};
  Difference difference = differenceOf(samples.before, samples.after, noise, kRiskOfWhole);
  if (isExact_) difference.margin = 0;
  const double tolerated = std::max(threshold_ * difference.base, static_cast<double>(minChange_.count()));
  row.shift = shiftOf(difference);
  row.verdict = verdictOn(difference, tolerated);
  if (isExact_ || row.verdict != Verdict::same) return;
  // To pass, the repetitions must settle that the total is within the threshold. No number of them could settle how
  // far the process is shifted, so that is left out here.
  const double ownMargin = differenceOf(samples.before, samples.after, {0, noise.ofRepetition}, kRiskOfWhole).margin;
  if (difference.change + ownMargin > tolerated) row.verdict = Verdict::inconclusive;
}

void Judge::judgePart(Comparison::Row& row, const Samples& samples, const Bounds& bounds, size_t parts) const {
  const HiddenNoise noise{(isInterleaved_ ? kPartWithinProcess : kPartBetweenProcesses).of(samples),
                          kPartOfRepetition.of(samples)};
  Difference difference = differenceOf(samples.before, samples.after, noise, kRiskOfParts / static_cast<double>(parts));
  if (isExact_) difference.margin = 0;
  const Nanoseconds least = bounds.minChange.value_or(minChange_);
  row.shift = shiftOf(difference);
  row.verdict = verdictOn(difference, std::max(bounds.threshold.value_or(threshold_) * difference.base,
                                               static_cast<double>(least.count()) *
                                                   static_cast<double>(samples.areOfOneKernel ? samples.launches : 1)));
}

}  // namespace gpurr
