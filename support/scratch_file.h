// A nameless file in TMPDIR, for bytes that arrive in order and are then read at any offset.
#pragma once

#include "support/file.h"

namespace gpurr {

class ScratchFile {
 public:
  // `name` is that of where the bytes come from, and is used in messages.
  explicit ScratchFile(const std::string& name);

  // Throws before the file takes half of the room that was free, so that an endless input cannot fill the disk.
  void append(ByteView bytes);
  File finish() && { return std::move(file_); }

 private:
  std::string folder_;
  File file_;
  uint64_t size_ = 0;
  uint64_t mostBytes_ = 0;
};

}  // namespace gpurr
