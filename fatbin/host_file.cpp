#include "fatbin/host_file.h"

#include <algorithm>

#include "fatbin/contents.h"
#include "fatbin/cubin_file.h"
#include "fatbin/host_formats.h"
#include "fatbin/skipped_files.h"
#include "fatbin/zip_file.h"
#include "fatbin/zip_reader.h"

namespace gpurr::fatbin {
namespace {

constexpr std::string_view kLoadedSection = ".nv_fatbin";
constexpr std::string_view kRelocatableSection = "__nv_relfatbin";

// A linked Windows file keeps eight bytes of a section's name.
std::string_view inFull(std::string_view section) {
  constexpr size_t kKept = 8;
  for (const std::string_view known : {kLoadedSection, kRelocatableSection}) {
    if (section == known.substr(0, kKept)) return known;
  }
  return section;
}

class Finder {
 public:
  Finder(std::vector<Unit>& units, Budget& budget) : units_(units), budget_(budget) {}

  FileKind readFile(const Region& file) {
    if (!startsAsArchive(file.bytes())) return readMember(file, {});
    for (const HostPart& member : membersOfArchive(file)) {
      if (isPackedOtherwise(member.name))
        throw member.bytes.corrupt("this is a Debian package").advising("dpkg-deb -x, and name the folder");
      try {
        readMember(member.bytes, member.name);
      } catch (const Error& error) {
        throw error.within(printable(member.name));
      }
    }
    return FileKind::archive;
  }

 private:
  FileKind readMember(const Region& bytes, std::string_view member) {
    if (startsAsContainer(bytes.bytes())) {
      add(readContainers(bytes, budget_), {.member = member});
    } else if (startsAsModule(bytes.bytes())) {
      add({readModule(bytes, budget_)}, {.member = member});
    } else if (startsAsElf(bytes.bytes())) {
      return readSections(readHostElf(bytes), member);
    } else if (startsAsWindowsFile(bytes.bytes())) {
      HostFile file = readWindowsFile(bytes);
      for (HostPart& section : file.dataSections) section.name = inFull(section.name);
      return readSections(file, member);
    } else {
      add(searchForContainers(bytes, budget_), {.role = Unit::Role::hidden, .member = member});
    }
    return FileKind::bare;
  }

  FileKind readSections(const HostFile& host, std::string_view member) {
    const bool isLinked = std::ranges::count(host.dataSections, kLoadedSection, &HostPart::name) > 0;
    for (const auto& [name, section] : host.dataSections) {
      Unit place{.member = member, .section = name};
      if (name == kRelocatableSection && isLinked) place.role = Unit::Role::prelinked;
      if (name == kLoadedSection || name == kRelocatableSection) {
        add(readContainers(section, budget_), place);
      } else if (!name.starts_with(".debug")) {
        place.role = Unit::Role::hidden;
        add(searchForContainers(section, budget_), place);
      }
    }
    return host.kind;
  }

  void add(std::vector<Container> containers, const Unit& place) {
    for (Container& container : containers) {
      // If the section's name says whether the code is relocatable, nothing has to be unpacked.
      for (Image& image : container.images) {
        if (place.section == kRelocatableSection) {
          image.relocatable = true;
        } else if (place.section != kLoadedSection) {
          image.relocatable = isRelocatable(image, unpacker_);
        }
      }
      units_.emplace_back(place).container = std::move(container);
    }
  }

  std::vector<Unit>& units_;
  Budget& budget_;
  Unpacker unpacker_;
};

}  // namespace

bool mayHoldCode(ByteView file) {
  return startsAsElf(file) || startsAsArchive(file) || startsAsWindowsFile(file) || startsAsZip(file) ||
         startsAsModule(file);
}

void findCodeInBinary(const Region& file, Budget& budget, CodeFile& code) {
  code.kind = Finder(code.units, budget).readFile(file);
}

CodeFile findCode(ByteView file, const std::string& name) {
  CodeFile code{.name = name};
  try {
    if (!mayHoldCode(file)) {
      throw Region(file)
          .corrupt("this is not an ELF file, a DLL, a static or zip archive, a fat binary, a cubin, PTX or a trace")
          .advising(isPackedOtherwise(name) ? "unpack it, and name the folder" : "");
    }
    Budget budget(file.size());
    (startsAsZip(file) ? findCodeInZip : findCodeInBinary)(Region(file), budget, code);
  } catch (const Error& error) {
    throw error.within(name);
  }
  return code;
}

}  // namespace gpurr::fatbin
