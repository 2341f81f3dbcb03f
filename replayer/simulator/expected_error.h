// How far a simulated total may be from the card's, from what its parts rest on. docs/simulator.md lists the parts.
#pragma once

#include "replayer/simulator/scaling.h"

namespace gpurr::sim {

// A card's totals repeat within this, and no prediction is stated to be better.
constexpr double kRepeatability = 0.01;
// The expected error of time that work loses to other work, where that was not measured.
constexpr double kErrorOfSharing = 0.3;
// The same for streams of one trace, where the loss moves work from one wave to another.
constexpr double kErrorOfStreams = 0.8;

class ErrorBudget {
 public:
  explicit ErrorBudget(const Constants::Errors& errors) : errors_(errors) {}

  // Launches of one `function` err alike.
  void addKernel(std::optional<FunctionId> function, const Prediction& prediction);
  // Work whose time no partition changes.
  void addDelay(SimTime time, SimTime doubt);
  // As a part of the total.
  void addPart(double part) { partsSquared_ += part * part; }

  SimTime total() const { return total_; }
  double error() const;

 private:
  Constants::Errors errors_;
  std::map<std::optional<FunctionId>, SimTime> ofScaling_;
  SimTime total_ = 0;
  SimTime ofFixedTiles_ = 0;
  SimTime interruptions_ = 0;
  SimTime doubt_ = 0;
  double doubtsSquared_ = 0;
  double partsSquared_ = 0;
};

}  // namespace gpurr::sim
