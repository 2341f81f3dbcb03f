// A descriptor that the recorder holds inside another program. That program may close it, and then get its number for a
// file of its own, which must never be read, written or closed.
#pragma once

#include <sys/stat.h>

#include "support/error.h"
#include "support/file.h"

namespace gpurr::inline recorder {

class GuardedFile : Immovable {
 public:
  explicit GuardedFile(File file) : file_(std::move(file)) { fstat(file_.descriptor(), &identity_); }
  ~GuardedFile() { close(); }

  // Null once the descriptor is no longer the recorder's.
  const File* get() const {
    struct stat now{};
    const bool isOurs =
        fstat(file_.descriptor(), &now) == 0 && now.st_dev == identity_.st_dev && now.st_ino == identity_.st_ino;
    return isOurs ? &file_ : nullptr;
  }
  const File& operator*() const {
    if (get() == nullptr) throw unavailable("the program closed the recorder's file descriptors");
    return file_;
  }
  void close() {
    if (get() == nullptr) file_.release();
    file_ = {};
  }

 private:
  File file_;
  struct stat identity_{};
};

}  // namespace gpurr::inline recorder
