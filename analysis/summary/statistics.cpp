#include "analysis/summary/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace gpurr::inline analysis {
namespace {

// From here on, Student's distribution is the normal one to within 2%.
constexpr uint32_t kManyDegrees = 200;

// The chance that |T| < sqrt(degrees) * tan(angle), by the finite series for whole degrees of freedom.
double chanceWithin(double angle, uint32_t degrees) {
  const bool isOdd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = isOdd ? cosine : 1;
  double sum = 0;
  for (uint32_t power = isOdd ? 1 : 0; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  return isOdd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

// On an H100 some kernels alternate between two times from one repetition to the next, and a median would land on
// either. So where there are enough repetitions, each value is the mean of two in a row.
std::vector<double> valuesOf(const std::vector<Nanoseconds>& times) {
  constexpr size_t kEnoughToPair = 12;
  const size_t step = times.size() >= kEnoughToPair ? 2 : 1;
  std::vector<double> values;
  for (size_t first = 0; first + step <= times.size(); first += step)
    values.push_back(static_cast<double>((times[first] + times[first + step - 1]).count()) / 2);
  return values;
}

struct Estimate {
  double median = 0;
  double variance = 0;  // of that median
  double degrees = kManyDegrees;
};

// A repetition that was interrupted must not widen the interval, so the spread is Yuen's: the outer fifths count as
// the values next to them. It is then widened, since a median varies more than Yuen's trimmed mean.
Estimate estimateFrom(const std::vector<Nanoseconds>& times, double assumedDeviation) {
  constexpr double kMedianOverTrimmedMean = 1.37;
  std::vector<double> values = valuesOf(times);
  std::ranges::sort(values);
  const double median = values[(values.size() - 1) / 2];
  if (values.size() < kFewestRepetitions) return {median, assumedDeviation * assumedDeviation};

  const size_t outer = values.size() / 5;
  const double lowest = values[outer];
  const double highest = values[values.size() - 1 - outer];
  for (double& value : values) value = std::clamp(value, lowest, highest);
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const auto inner = static_cast<double>(values.size() - 2 * outer);
  return {median, kMedianOverTrimmedMean * squares / (inner * (inner - 1)), inner - 1};
}

}  // namespace

Nanoseconds TailFinder::keepLargest(size_t count) {
  std::ranges::nth_element(largest_, largest_.begin() + count - 1, std::greater{});
  largest_.resize(count);
  return largest_.back();
}

Tail TailFinder::tail() && {
  if (largest_.empty()) return {};
  const Nanoseconds p99 = keepLargest(count_ / 100 + 1);
  return {p99, std::ranges::max(largest_)};
}

Tail tailOf(const std::vector<Nanoseconds>& values) {
  TailFinder finder(values.size());
  for (const Nanoseconds value : values) finder.add(value);
  return std::move(finder).tail();
}

std::vector<Nanoseconds> totalsOf(const Run& run) { return run.totals(); }

double criticalT(double risk, uint32_t degreesOfFreedom) {
  const uint32_t degrees = std::clamp(degreesOfFreedom, 1U, kManyDegrees);
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 40; ++halving) {
    const double middle = (low + high) / 2;
    (chanceWithin(middle, degrees) < 1 - risk ? low : high) = middle;
  }
  return std::sqrt(degrees) * std::tan(high);
}

Difference differenceOf(const std::vector<Nanoseconds>& before, const std::vector<Nanoseconds>& after,
                        const HiddenNoise& noise, double risk) {
  const Estimate first = estimateFrom(before, noise.ofRepetition);
  const Estimate second = estimateFrom(after, noise.ofRepetition);
  Difference difference{first.median, second.median - first.median};
  const double hidden = 2 * noise.ofRun * noise.ofRun;
  const double variance = first.variance + second.variance + hidden;
  if (variance == 0) return difference;

  // Welch and Satterthwaite's degrees of freedom, with the hidden noise as a part that is well known.
  const double degrees = variance * variance /
                         (first.variance * first.variance / first.degrees +
                          second.variance * second.variance / second.degrees + hidden * hidden / kManyDegrees);
  difference.margin = criticalT(risk, static_cast<uint32_t>(degrees)) * std::sqrt(variance);
  return difference;
}

}  // namespace gpurr::inline analysis
