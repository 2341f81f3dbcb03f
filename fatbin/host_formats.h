// The host's ELF files, Windows files and archives, as LLVM reads them. No other file includes LLVM.
#pragma once

#include "fatbin/code_file.h"

namespace gpurr::fatbin {

struct HostPart {
  std::string_view name;  // cut to 255 bytes
  Region bytes;
};

struct HostFile {
  FileKind kind = FileKind::object;
  // The sections that hold data. A file without a section table counts as one nameless section.
  std::vector<HostPart> dataSections;
};

HostFile readHostElf(const Region& file);

// A DLL, a program or an object.
bool startsAsWindowsFile(ByteView bytes);
HostFile readWindowsFile(const Region& file);

bool startsAsArchive(ByteView bytes);
std::vector<HostPart> membersOfArchive(const Region& file);

}  // namespace gpurr::fatbin
