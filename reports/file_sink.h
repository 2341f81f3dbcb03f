// A report as a file, which replaces an existing one only when it is whole, and never replaces a trace.
#pragma once

#include "support/error.h"
#include "support/sink.h"
#include "traces/format/is_trace.h"
#include "traces/format/output_file.h"

namespace gpurr::reports {

class FileSink : public Sink {
 public:
  explicit FileSink(const std::string& path, Spelling optionSpelling = plainSpelling)
      : Sink(optionSpelling), output_(path), file_(output_.open()) {
    requireNoTraceAt(path);
  }

  // An option that was taken for a switch would otherwise destroy the trace whose name follows it.
  static void requireNoTraceAt(const std::string& path) {
    if (isTrace(path)) throw badInput("{} is a trace, and a report would replace it", path).advising("another name");
  }

  void write(std::string_view text) override {
    pending_ += text;
    if (pending_.size() >= 256 * kKiB) flush();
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

}  // namespace gpurr::reports
