// A mutex that the recorder's thread takes over and over, and yet never keeps from the program's threads for long.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace gpurr::inline recorder {

class YieldingMutex {
 public:
  void lock() {
    ++waiting_;
    mutex_.lock();
    --waiting_;
  }
  void unlock() { mutex_.unlock(); }

  // Lets those who wait go first.
  std::unique_lock<YieldingMutex> lockLast() {
    while (waiting_ > 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
    return std::unique_lock(*this);
  }

 private:
  std::mutex mutex_;
  std::atomic<uint32_t> waiting_ = 0;
};

}  // namespace gpurr::inline recorder
