// Where a trace or a report is written. An existing file is replaced only by a finished one. The file has no name until
// then, so a process that is interrupted leaves nothing behind, without any signal handler.
// A symbolic link stays, and the file that it leads to is replaced. A pipe, a device or "-" is written to at once.
#pragma once

#include <string>

#include "support/file.h"

namespace gpurr::inline traces {

class OutputFile : Immovable {
 public:
  explicit OutputFile(const std::string& path);
  // Removes what was written, unless it was committed or kept.
  ~OutputFile();

  // Throws now if the constructor or commit() would later, or if `path` is the same file as `input`.
  static void requireWritable(const std::string& path, const std::string& input = {});

  File open() const { return file_.duplicate(); }
  // Makes the file visible now, so that what was written survives the writer's death. `path` replaces the
  // constructor's, and must be in the same folder. If it exists, the file gets a temporary name beside it until
  // commit().
  void reveal(const std::string& path);
  void commit();
  // Keeps what was written, without replacing anything, and returns its path.
  const std::string& keepUnfinished();

 private:
  void moveTo(const std::string& name);

  std::string path_;
  std::string name_;  // that the file has now, if any
  File file_;
  bool isRevealed_ = false;
  bool kept_ = false;
};

}  // namespace gpurr::inline traces
