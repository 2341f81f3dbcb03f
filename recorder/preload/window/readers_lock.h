// A shared mutex for a million readers a second and a writer an hour.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace gpurr::inline recorder {

// NOLINTBEGIN(readability-identifier-naming): the standard's locks call these.
class ReadersLock {
 public:
  void lock_shared() {
    while ((state_.fetch_add(1, std::memory_order_acquire) & kWriting) != 0) [[unlikely]] {
      unlock_shared();
      const std::scoped_lock waitForTheWriter(writer_);
    }
  }

  void unlock_shared() { state_.fetch_sub(1, std::memory_order_release); }

  // The writer keeps new readers out, or busy threads would never let it in. But a reader that is inside may be waiting
  // for one of those, so the writer lets them pass now and then.
  bool try_lock_for(std::chrono::nanoseconds patience) {
    using namespace std::chrono_literals;
    const Clock::time_point deadline = Clock::now() + patience;
    for (std::chrono::nanoseconds turn = 100ms; Clock::now() < deadline; turn *= 2) {
      writer_.lock();
      state_ |= kWriting;
      if (readersLeaveBy(std::min(deadline, Clock::now() + turn))) return true;
      unlock();
      std::this_thread::sleep_for(10ms);
    }
    return false;
  }

  void unlock() {
    state_.fetch_sub(kWriting, std::memory_order_release);
    writer_.unlock();
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool readersLeaveBy(Clock::time_point deadline) const {
    while (state_.load(std::memory_order_acquire) != kWriting) {
      if (Clock::now() > deadline) return false;
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    return true;
  }

  static constexpr uint32_t kWriting = 1U << 31;
  std::atomic<uint32_t> state_ = 0;  // the rest counts readers
  std::mutex writer_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace gpurr::inline recorder
