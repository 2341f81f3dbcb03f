// A stretch of mapped memory.
#pragma once

#include <utility>

#include "support/basics.h"
#include "support/file.h"

namespace gpurr {

class Mapping {
 public:
  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  // Zeroed memory that forked children share.
  static Mapping sharedWithChildren(size_t size);
  // Writable, and shared with whoever else maps the file.
  static Mapping shared(const File& file, uint64_t offset, size_t size);
  // The whole file. Writing to it is a fault.
  static Mapping readOnly(const File& file);
  // The same bytes twice in a row, so that a ring buffer never has to split what it holds.
  static Mapping mirrored(const File& file, uint64_t offset, size_t size);

  std::byte* data() const { return bytes_.data(); }
  MutableBytes bytes() const { return bytes_; }

 private:
  Mapping(void* address, size_t size);

  MutableBytes bytes_;
};

}  // namespace gpurr
