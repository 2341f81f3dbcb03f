// A shared mutex for a million readers a second and a writer an hour. Readers go first, so they may nest.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace gpurr {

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

  void lock() {
    writer_.lock();
    for (uint32_t idle = 0; !state_.compare_exchange_strong(idle, kWriting, std::memory_order_acquire); idle = 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }

  void unlock() {
    state_.fetch_sub(kWriting, std::memory_order_release);
    writer_.unlock();
  }

 private:
  static constexpr uint32_t kWriting = 1U << 31;
  std::atomic<uint32_t> state_ = 0;  // the rest counts readers
  std::mutex writer_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace gpurr
