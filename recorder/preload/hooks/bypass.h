// While no window is open or wanted, a launch goes straight to the driver, touching one cache line of ours.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

namespace gpurr::inline recorder {

class alignas(64) Bypass {
 public:
  // If this succeeds, call leave() once the driver has returned.
  bool enter() {
    if ((state_.load(std::memory_order_relaxed) & kOpen) == 0) return false;
    if ((state_.fetch_add(1) & kOpen) != 0) return true;
    leave();
    return false;
  }
  void leave() { state_.fetch_sub(1); }

  void open() { state_ |= kOpen; }
  void shut() { state_ &= ~kOpen; }
  // Waits for launches that took the bypass, so that a new window misses none. Returns false if that takes too long.
  bool drain(std::chrono::nanoseconds patience) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while ((state_ & ~kOpen) != 0) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      std::this_thread::yield();
    }
    return true;
  }

 private:
  static constexpr uint32_t kOpen = 1U << 31;
  std::atomic<uint32_t> state_ = 0;  // the rest counts the launches that are in it
};

inline Bypass launchBypass;

}  // namespace gpurr::inline recorder
