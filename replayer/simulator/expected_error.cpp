#include "replayer/simulator/expected_error.h"

#include <cmath>

namespace gpurr::sim {
namespace {

double errorOf(Prediction::Basis basis, const Constants::Errors& errors) {
  switch (basis) {
    case Prediction::Basis::guess: return errors.ofGuess;
    case Prediction::Basis::boundBySms: return errors.ofBoundBySms;
    case Prediction::Basis::fit: return errors.ofFit;
  }
  return 1;
}

// One start is this many times as uncertain as the mean of many.
constexpr double kScatterOfStarts = 3;
// The weight of the chance that a persistent kernel's tiles are fixed.
constexpr double kFixedTiles = 0.5;

double squared(double value) { return value * value; }

}  // namespace

void ErrorBudget::addKernel(std::optional<FunctionId> function, const Prediction& prediction) {
  addDelay(prediction.time, prediction.doubt);
  ofScaling_[function] += errorOf(prediction.basis, errors_) * prediction.extrapolated;
  if (prediction.extrapolated > 0) ofScaling_[function] += errors_.ofNewPartition * prediction.time;
  ofScaling_[function] += errors_.ofGuess * prediction.beyondTrend;
  interruptions_ += prediction.interruption;
  ofFixedTiles_ += prediction.ifTilesAreFixed - prediction.time;
}

void ErrorBudget::addDelay(SimTime time, SimTime doubt) {
  total_ += time;
  doubt_ += doubt;
  doubtsSquared_ += squared(doubt);
}

double ErrorBudget::error() const {
  SimTime ofAllKernels = 0;
  double variance = squared(errors_.ofDoubts) * (squared(doubt_) + squared(kScatterOfStarts) * doubtsSquared_) +
                    squared(kFixedTiles * ofFixedTiles_);
  for (const auto& [function, error] : ofScaling_) {
    ofAllKernels += error;
    variance += squared(error);
  }
  variance += squared(errors_.commonPart * ofAllKernels);
  // If they were waits, the true total is without them.
  const double ofInterruptions = interruptions_ / std::max(1.0, total_ - interruptions_);
  return kRepeatability +
         std::sqrt(squared(ofInterruptions) + variance / squared(std::max(1.0, total_)) + partsSquared_);
}

}  // namespace gpurr::sim
