// A vector of any length in a fixed amount of memory. What does not fit goes to a nameless temporary file.
#pragma once

#include <optional>

#include "support/file.h"

namespace gpurr {

// Bytes that were never written read as zeros.
class PagedBytes {
 public:
  static constexpr size_t kPageBytes = 16 * kKiB;
  static constexpr uint64_t kUsualMemory = 512 * kKiB;
  static constexpr uint64_t kAllInMemory = uint64_t{1} << 62;

  // `memory` is a power of two.
  explicit PagedBytes(uint64_t memory = kUsualMemory) : slotMask_(memory / kPageBytes - 1) {}

  uint64_t size() const { return size_; }
  void read(uint64_t offset, MutableBytes into) const;
  void write(uint64_t offset, ByteView bytes);

 private:
  struct Slot {
    Bytes bytes;
    std::optional<uint64_t> page;
    bool isChanged = false;
  };

  Slot& slotWith(uint64_t page) const;

  uint64_t slotMask_;
  uint64_t size_ = 0;
  mutable std::vector<Slot> slots_;
  mutable std::optional<File> file_;
};

// Entries that were never set are all zero bytes, which for an optional means empty.
template <class T>
  requires std::is_trivially_copyable_v<T>
class PagedVector {
 public:
  explicit PagedVector(uint64_t memory = PagedBytes::kUsualMemory) : bytes_(memory) {}

  uint64_t size() const { return bytes_.size() / sizeof(T); }
  T operator[](uint64_t index) const {
    T entry{};
    if (index < size()) bytes_.read(index * sizeof(T), std::as_writable_bytes(std::span(&entry, 1)));
    return entry;
  }
  void set(uint64_t index, const T& entry) { bytes_.write(index * sizeof(T), bytesOf(entry)); }
  void append(const T& entry) { set(size(), entry); }

 private:
  PagedBytes bytes_;
};

}  // namespace gpurr
