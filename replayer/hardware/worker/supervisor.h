// Runs a replay in a child process, so that a fault, a crash or a kernel that never ends leaves someone to say so.
#pragma once

#include <atomic>
#include <functional>

#include "replayer/plan/side_by_side.h"

namespace gpurr {

// How the child shows the watchdog that it is getting on.
class Progress {
 public:
  // For as long as the CPU may take, such as compiling PTX.
  void pause() { mark(kPaused); }
  // Waiting for the GPU to do work of gpurr's own.
  void setUp() { mark(kSettingUp); }
  // The oldest work that has not completed.
  void awaiting(OperationId operation) { mark(number(operation)); }

  uint64_t beats() const { return beats_; }
  bool isPaused() const { return state_ == kPaused; }
  std::optional<OperationId> awaited() const {
    const uint64_t state = state_;
    return state < kSettingUp ? std::optional(OperationId{state}) : std::nullopt;
  }

 private:
  static constexpr uint64_t kPaused = UINT64_MAX;
  static constexpr uint64_t kSettingUp = UINT64_MAX - 1;

  void mark(uint64_t state) {
    state_ = state;
    ++beats_;
  }

  std::atomic<uint64_t> state_ = kPaused;
  std::atomic<uint64_t> beats_ = 0;
};

// Returns what `replay` returns in the child, and throws what it throws. It gets a Progress for each tenant.
using Supervised = std::function<std::vector<Run>(std::span<Progress>)>;
std::vector<Run> supervise(std::span<const Tenant> tenants, Nanoseconds patience, const Supervised& replay);

}  // namespace gpurr
