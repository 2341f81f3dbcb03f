// The host's ELF files and archives, as LLVM reads them. No other file includes LLVM.
#pragma once

#include "fatbin/code_file.h"

namespace gpurr::fatbin {

struct HostPart {
  std::string_view name;  // cut to 255 bytes
  Region bytes;
};

struct HostElf {
  FileKind kind = FileKind::object;
  // The sections that hold data. A file without a section table counts as one nameless section.
  std::vector<HostPart> dataSections;
};

HostElf readHostElf(const Region& file);

bool startsAsArchive(ByteView bytes);
std::vector<HostPart> membersOfArchive(const Region& file);

}  // namespace gpurr::fatbin
