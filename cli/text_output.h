// A text file that is written in pieces, and replaces an existing one only when it is whole.
#pragma once

#include "traces/format/output_file.h"

namespace gpurr::cli {

class TextOutput {
 public:
  explicit TextOutput(const std::string& path) : output_(path), file_(output_.open()) {}

  void write(std::string_view text) {
    pending_ += text;
    if (pending_.size() >= kMiB) flush();
  }
  void commit() {
    flush();
    output_.commit();
  }

 private:
  void flush() {
    file_.write(bytesOfText(pending_));
    pending_.clear();
  }

  OutputFile output_;
  File file_;
  std::string pending_;
};

}  // namespace gpurr::cli
