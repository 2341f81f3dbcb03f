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
  // Those that have bytes and are not instructions. Without a section table, the whole file as one without a name.
  std::vector<HostPart> dataSections;
};

HostElf readHostElf(const Region& file);

bool startsAsArchive(ByteView bytes);
std::vector<HostPart> membersOfArchive(const Region& file);

}  // namespace gpurr::fatbin
