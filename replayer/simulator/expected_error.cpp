#include "replayer/simulator/expected_error.h"

#include <cmath>

namespace gpurr::sim {
namespace {

// The error of the distance from a kernel's nearest measurement, by what is known of its bottleneck.
double errorOf(Prediction::Basis basis) {
  switch (basis) {
    case Prediction::Basis::guess: return 0.5;
    case Prediction::Basis::boundBySms: return 0.25;
    case Prediction::Basis::fit: return 0.15;
  }
  return 1;
}

// This part of the kernels' errors is common to all of them. The rest tends to cancel.
constexpr double kCommonPart = 0.25;
// One start is this many times as uncertain as the mean of many.
constexpr double kScatterOfStarts = 3;
// The weight of the chance that a persistent kernel's tiles are fixed.
constexpr double kFixedTiles = 0.2;

double squared(double value) { return value * value; }

}  // namespace

void ErrorBudget::addKernel(std::optional<FunctionId> function, const Prediction& prediction) {
  addDelay(prediction.time, prediction.doubt);
  ofScaling_[function] += errorOf(prediction.basis) * prediction.extrapolated;
  ofFixedTiles_ += prediction.ifTilesAreFixed - prediction.time;
}

void ErrorBudget::addDelay(SimTime time, SimTime doubt) {
  total_ += time;
  doubt_ += doubt;
  doubtsSquared_ += squared(doubt);
}

double ErrorBudget::error(double scale) const {
  SimTime ofAllKernels = 0;
  double variance = squared(doubt_) + squared(kScatterOfStarts) * doubtsSquared_ + squared(kFixedTiles * ofFixedTiles_);
  for (const auto& [function, error] : ofScaling_) {
    ofAllKernels += error;
    variance += squared(error);
  }
  variance += squared(kCommonPart * ofAllKernels);
  return kRepeatability + scale * std::sqrt(variance / squared(std::max(1.0, total_)) + partsSquared_);
}

}  // namespace gpurr::sim
