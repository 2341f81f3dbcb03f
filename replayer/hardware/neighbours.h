// Keeps other tenants' work running, each in a thread of its own, while one tenant is measured.
#pragma once

#include <future>

#include "replayer/hardware/measurement.h"

namespace gpurr::inline replayer {

class Neighbours : Immovable {
 public:
  // Returns when each of the others has made one pass.
  Neighbours(const Driver& driver, const std::vector<Measurement*>& others) {
    CUcontext context = nullptr;
    driver.ctxGetCurrent(&context);
    for (Measurement* other : others) {
      std::promise<void> isRound;
      const std::future<void> hasBeenRound = isRound.get_future();
      loops_.push_back(std::async(
          std::launch::async,
          [&driver, context, other, this](std::promise<void> round) {
            const CurrentContext current(driver, context);
            other->runAsBackground();
            round.set_value();
            while (!isOver_) other->runAsBackground();
          },
          std::move(isRound)));
      hasBeenRound.wait();
    }
  }

  ~Neighbours() { isOver_ = true; }

  // Throws what any of them threw.
  void stop() {
    isOver_ = true;
    for (std::future<void>& loop : loops_) loop.get();
  }

 private:
  std::atomic<bool> isOver_ = false;
  std::vector<std::future<void>> loops_;
};

}  // namespace gpurr::inline replayer
