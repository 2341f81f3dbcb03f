// How the worker shows its watchdog that it is making progress. It lives in memory that both processes share.
#pragma once

#include <atomic>

#include "traces/model/workload.h"

namespace gpurr::inline replayer {

class Progress {
 public:
  // The CPU is busy, perhaps compiling PTX, and may take as long as it needs.
  void pause() { mark(kPaused); }
  // Starting the driver or probing the GPU. That can hang too, but it takes longer than a launch.
  void startUp() { mark(kStartingUp); }
  // Waiting for the GPU to do work of gpurr's own.
  void setUp() { mark(kSettingUp); }
  // The oldest work that has not completed.
  void awaiting(OperationId operation) { mark(number(operation)); }

  uint64_t beats() const { return beats_; }
  bool isPaused() const { return state_ == kPaused; }
  bool isStartingUp() const { return state_ == kStartingUp; }
  std::optional<OperationId> awaited() const {
    const uint64_t state = state_;
    return state < kStartingUp ? std::optional(OperationId{state}) : std::nullopt;
  }

 private:
  static constexpr uint64_t kPaused = UINT64_MAX;
  static constexpr uint64_t kSettingUp = UINT64_MAX - 1;
  static constexpr uint64_t kStartingUp = UINT64_MAX - 2;

  void mark(uint64_t state) {
    state_ = state;
    ++beats_;
  }

  std::atomic<uint64_t> state_ = kPaused;
  std::atomic<uint64_t> beats_ = 0;
};

}  // namespace gpurr::inline replayer
