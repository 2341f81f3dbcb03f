#include "fatbin/workers.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>

namespace gpurr::fatbin {

void shareOut(size_t count, const std::function<void(size_t index, Unpacker& unpacker)>& work) {
  // Each holds one unpacked image.
  constexpr size_t kMostThreads = 4;
  constexpr size_t kLeastForAThread = 4;
  static const size_t cores = std::thread::hardware_concurrency();
  std::atomic<size_t> next = 0;
  std::mutex failing;
  size_t failedAt = SIZE_MAX;
  std::exception_ptr failure;
  const auto takeTurns = [&] {
    size_t index = 0;
    try {
      Unpacker unpacker;
      while ((index = next++) < count) work(index, unpacker);
    } catch (...) {
      next = count;
      const std::lock_guard lock(failing);
      if (index < failedAt) failure = std::current_exception();
      failedAt = std::min(failedAt, index);
    }
  };
  {
    const size_t threads = std::min({count / kLeastForAThread, kMostThreads, cores});
    std::vector<std::jthread> others;
    while (others.size() + 1 < threads) others.emplace_back(takeTurns);
    takeTurns();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace gpurr::fatbin
