// An open file, socket or pipe.
#pragma once

#include <string>
#include <utility>

#include "support/basics.h"

namespace gpurr {

class File {
 public:
  File() = default;
  // Takes over a descriptor that a system call has just returned; throws if that failed. `name` is for messages.
  File(int descriptor, std::string name);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  static File openToRead(const std::string& path);  // "-" is stdin. A pipe is copied to a file, so open it once.
  // A new file that only its owner can read.
  static File createPrivate(const std::string& path);
  // A file in memory, which needs no room in any file system.
  static File inMemory(const std::string& name, uint64_t size = 0);

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  uint64_t size() const;

  // Fills as much of `into` as the file holds from `offset` on, and returns how much that was.
  size_t readAt(uint64_t offset, MutableBytes into) const;
  Bytes readAll() const;
  void write(ByteView bytes) const;
  File duplicate() const;
  // Forgets the descriptor without closing it.
  void release() { descriptor_ = -1; }

 private:
  int descriptor_ = -1;
  std::string name_;
};

}  // namespace gpurr
