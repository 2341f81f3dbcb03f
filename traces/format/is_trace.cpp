#include "traces/format/is_trace.h"

#include <unistd.h>

#include <filesystem>

#include "support/error.h"
#include "traces/format/chunks.h"

namespace gpurr::inline traces {

bool isTrace(const std::string& path) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0) return false;
  FileHeader header{{}, 0, 0};
  File::openToRead(path).readAt(0, std::as_writable_bytes(std::span(&header, 1)));
  return header.magic == FileHeader{}.magic;
}

void requireNoTerminal(const File& output) {
  if (isatty(output.descriptor()) != 0)
    throw badInput("{} is a terminal, and a trace is not text", output.name()).advising("a file or a pipe");
}

}  // namespace gpurr::inline traces
