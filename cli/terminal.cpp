#include "cli/terminal.h"

#include <cstdio>

#include "support/error.h"
#include "support/text.h"
#include "traces/format/output_file.h"

namespace gpurr::cli {

void printLine(std::string_view line) { std::puts(printable(line).c_str()); }

void tell(std::string_view label, std::string_view message) {
  std::fflush(stdout);
  std::fputs(format("{}{}\n", label, printable(message)).c_str(), stderr);
}

void finishOutput() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw systemError("cannot write the results");
}

void writeTrace(const Trace& trace, Data data, const std::string& path) {
  OutputFile output(path);
  saveTrace(trace, data, output.open());
  output.commit();
}

Trace openTrace(const std::string& path) {
  Trace trace = loadTrace(File::openToRead(path));
  for (const std::string& gap : trace.gaps.describe()) note(format("{} is incomplete: {}", path, gap));
  return trace;
}

}  // namespace gpurr::cli
