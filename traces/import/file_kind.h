// Tells from a file's first bytes what it is.
#pragma once

#include <string_view>

#include "support/file.h"

namespace gpurr::inline traces {

struct FileKind {
  enum class Reader : uint8_t { unknown, trace, json, sqlite, nsightReport, none } reader = Reader::unknown;
  // Of a format that has no reader.
  std::string_view name;
  std::string_view advice;
};

FileKind kindOfFile(const File& file);

}  // namespace gpurr::inline traces
