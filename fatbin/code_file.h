// All the device code of one file, and where in the file each part is.
#pragma once

#include <deque>
#include <memory>

#include "fatbin/container.h"
#include "support/mapping.h"
#include "support/text.h"

namespace gpurr::fatbin {

enum class FileKind : uint8_t { program, sharedLibrary, object, archive, bare, trace, zip };

// What a driver is given at once: a container, or a cubin or PTX on its own.
struct Unit {
  enum class Role : uint8_t {
    ordinary,
    hidden,     // found among other data, where NVIDIA's tools do not look
    prelinked,  // an input of the device linker, kept beside its output and never loaded
  };

  Container container;
  Role role = Role::ordinary;
  std::string_view member;   // of an archive; in a trace, the file that the module came from
  std::string_view section;  // of the host's file
  std::string_view library;  // in a zip archive, the path of the file that holds it; `member` starts with that
};

// A file that may hold device code, and was not read.
struct Skipped {
  std::string file;
  std::string reason;
};

struct CodeFile {
  std::string name;
  FileKind kind = FileKind::bare;
  std::vector<Unit> units;

  // These three are for a zip archive, whose units are those of all its libraries.
  std::vector<std::shared_ptr<const CodeFile>> libraries;  // its files that hold device code, named ARCHIVE/PATH
  size_t binariesInZip = 0;                                // that were read, with or without device code
  std::vector<Skipped> skipped;

  // What the units point into.
  Mapping mapping;
  std::deque<Bytes> copies;

  bool wasAllSkipped() const { return binariesInZip == 0 && !skipped.empty(); }

  // Names the file and the unit's member in an error.
  Error blame(const Unit& unit, const Error& error) const {
    return (unit.member.empty() ? error : error.within(printable(unit.member))).within(name);
  }
};

}  // namespace gpurr::fatbin
