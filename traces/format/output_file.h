// Where a trace is written. An existing file is replaced only by a finished one.
#pragma once

#include <string>

#include "support/file.h"

namespace gpurr::inline traces {

class OutputFile : Immovable {
 public:
  explicit OutputFile(std::string path);
  // Removes what was written, unless it was committed or kept.
  ~OutputFile();

  // Throws now if the constructor or commit() would later, or if `path` is the same file as `input`.
  static void requireWritable(const std::string& path, const std::string& input = {});

  File open() const { return file_.duplicate(); }
  void commit();
  // Leaves what was written where it is, without replacing anything, and returns that path.
  const std::string& keepUnfinished();

 private:
  std::string path_;
  File file_;
  bool kept_ = false;
};

}  // namespace gpurr::inline traces
