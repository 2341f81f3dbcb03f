// Keeps the host's recorded gaps through one pass.
#pragma once

#include <chrono>
#include <thread>

#include "replayer/hardware/worker/progress.h"
#include "replayer/plan/plan.h"

namespace gpurr::inline replayer {

class Pacer {
 public:
  // The pass's clock stands still between batches.
  void resume(Nanoseconds passTime) {
    resumedAt_ = passTime;
    resumed_ = Clock::now();
  }

  Nanoseconds sinceResumed() const { return Clock::now() - resumed_; }

  // Call this once the work that the host waited for has ended. Returns when the step is due.
  void awaitTurn(const Pacing& pacing, Progress& progress) {
    // Sleeping overshoots by far more than a launch takes.
    constexpr Nanoseconds kSpin = std::chrono::milliseconds(1);
    if (!pacing.waitedFor.empty()) lag_ = std::max(lag_, resumedAt_ + sinceResumed() - pacing.waitReturned);
    const Clock::time_point due = resumed_ + (pacing.issued + lag_ - resumedAt_);
    if (due - Clock::now() > kSpin) {
      progress.pause();
      std::this_thread::sleep_until(due - kSpin);
    }
    while (Clock::now() < due) continue;
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point resumed_;
  Nanoseconds resumedAt_{};
  Nanoseconds lag_{};
};

}  // namespace gpurr::inline replayer
