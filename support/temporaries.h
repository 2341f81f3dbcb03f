// Files and folders that only their owner can read, and that are removed after use.
#pragma once

#include <filesystem>

#include "support/file.h"

namespace gpurr {

// TMPDIR, or else /tmp.
std::string folderForTemporaries();
// `name` is for messages.
File namelessTemporaryFile(const std::string& name);

class TemporaryFolder : Immovable {
 public:
  explicit TemporaryFolder(const std::filesystem::path& parent = folderForTemporaries());
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace gpurr
