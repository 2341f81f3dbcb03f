// Lets a thread look something up again without a lock, until its owner says that it may have changed.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace gpurr::inline recorder {

// Whatever was cached under an earlier one is stale. No two are equal, even across a fork.
class Generation {
 public:
  uint64_t now() const { return value_.load(std::memory_order_acquire); }
  void advance() { value_ = ++last_; }

 private:
  static inline std::atomic<uint64_t> last_ = 0;
  std::atomic<uint64_t> value_ = ++last_;
};

template <class Value, size_t Size>
class ThreadCache {
 public:
  // The result lasts until the next call.
  template <class LookUp>
  const Value& get(const void* handle, const void* context, const Generation& generation, const LookUp& lookUp) {
    constexpr uint64_t kScrambler = 0x9e37'79b9'7f4a'7c15;
    Entry& entry = entries_[(reinterpret_cast<uintptr_t>(handle) * kScrambler >> 32) % Size];
    const uint64_t now = generation.now();
    if (entry.handle != handle || entry.context != context || entry.generation != now) [[unlikely]] {
      entry = {handle, context, now, lookUp()};
    }
    return entry.value;
  }

 private:
  struct Entry {
    const void* handle = nullptr;
    const void* context = nullptr;
    uint64_t generation = 0;
    Value value{};
  };

  std::array<Entry, Size> entries_{};
};

}  // namespace gpurr::inline recorder
