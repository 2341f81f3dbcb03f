#include "fatbin/host_file.h"

#include <algorithm>

#include "fatbin/contents.h"
#include "fatbin/cubin_file.h"
#include "fatbin/host_formats.h"

namespace gpurr::fatbin {
namespace {

constexpr std::string_view kLoadedSection = ".nv_fatbin";
constexpr std::string_view kRelocatableSection = "__nv_relfatbin";

class Finder {
 public:
  Finder(std::vector<Unit>& units, uint64_t fileBytes) : units_(units), budget_(fileBytes) {}

  FileKind readFile(const Region& file) {
    if (!startsAsArchive(file.bytes())) return readMember(file, {});
    for (const HostPart& member : membersOfArchive(file)) {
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
      return readElf(bytes, member);
    } else {
      add(searchForContainers(bytes, budget_), {.role = Unit::Role::hidden, .member = member});
    }
    return FileKind::bare;
  }

  FileKind readElf(const Region& bytes, std::string_view member) {
    const HostElf elf = readHostElf(bytes);
    const bool isLinked = std::ranges::count(elf.dataSections, kLoadedSection, &HostPart::name) > 0;
    for (const auto& [name, section] : elf.dataSections) {
      Unit place{.member = member, .section = name};
      if (name == kRelocatableSection && isLinked) place.role = Unit::Role::prelinked;
      if (name == kLoadedSection || name == kRelocatableSection) {
        add(readContainers(section, budget_), place);
      } else if (!name.starts_with(".debug")) {
        place.role = Unit::Role::hidden;
        add(searchForContainers(section, budget_), place);
      }
    }
    return elf.kind;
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
  Budget budget_;
  Unpacker unpacker_;
};

}  // namespace

bool mayHoldCode(ByteView file) { return startsAsElf(file) || startsAsArchive(file) || startsAsModule(file); }

CodeFile findCode(ByteView file, const std::string& name) {
  CodeFile code{.name = name};
  try {
    if (!mayHoldCode(file)) {
      throw Region(file).corrupt("this is not an ELF file, an archive, a fat binary, a cubin, PTX or a trace");
    }
    code.kind = Finder(code.units, file.size()).readFile(Region(file));
  } catch (const Error& error) {
    throw error.within(name);
  }
  return code;
}

}  // namespace gpurr::fatbin
