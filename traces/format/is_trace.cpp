#include "traces/format/is_trace.h"

#include <unistd.h>

#include <filesystem>

#include "traces/format/chunks.h"

namespace gpurr::inline traces {

bool isTrace(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || access(path.c_str(), R_OK) != 0) return false;
  FileHeader header{{}, 0, 0};
  File::openToRead(path).readAt(0, std::as_writable_bytes(std::span(&header, 1)));
  return header.magic == FileHeader{}.magic;
}

}  // namespace gpurr::inline traces
