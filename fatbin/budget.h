// Limits on the work and memory that a file can cause, whatever sizes it claims. docs/device-code.md lists them too.
#pragma once

#include "support/basics.h"

namespace gpurr::fatbin {

// Containers and images in one file. cuFFT, the largest seen, has some tens of thousands.
constexpr uint64_t kMaxRecords = 1'000'000;

constexpr uint64_t kMaxUnpackedImageBytes = 512 * kMiB;
// All the images of a file unpack to at most one image's limit and this many times the file's size.
constexpr uint64_t kMaxExpansion = 64;

// Kernels, variables and parameters in one image.
constexpr uint64_t kMaxDeclarations = 1'000'000;

// Counts the containers and images of one file against the limits.
class Budget {
 public:
  explicit Budget(uint64_t fileBytes) : unpackedBytes_(kMaxUnpackedImageBytes + kMaxExpansion * fileBytes) {}

  bool takeRecord() { return take(records_, 1); }
  bool takeUnpacked(uint64_t bytes) { return take(unpackedBytes_, bytes); }
  bool overdrawn() const { return overdrawn_; }

 private:
  bool take(uint64_t& left, uint64_t amount) {
    overdrawn_ = overdrawn_ || amount > left;
    if (!overdrawn_) left -= amount;
    return !overdrawn_;
  }

  uint64_t records_ = kMaxRecords;
  uint64_t unpackedBytes_;
  bool overdrawn_ = false;
};

}  // namespace gpurr::fatbin
