#include "fatbin/cubin_file.h"

#include <algorithm>

#include "fatbin/budget.h"

namespace gpurr::fatbin {
namespace {

// A section and its symbol may share a name, and little else is shared.
constexpr uint64_t kMostReadsOfEachByte = 4;

Region tableOf(const Region& cubin, uint64_t at, uint64_t count, uint64_t entryBytes, std::string_view what) {
  if (count > kMaxDeclarations) throw cubin.corrupt(format("{} cannot have {} entries", what, count));
  return cubin.part(count == 0 ? 0 : at, count * entryBytes, what);
}

}  // namespace

bool startsAsElf(ByteView bytes) { return textOf(bytes).starts_with(ELFMAG); }

bool startsAsCubin(ByteView bytes) {
  constexpr size_t kMachineAt = offsetof(Elf64_Ehdr, e_machine);
  return startsAsElf(bytes) && bytes.size() >= kMachineAt + sizeof(uint16_t) &&
         loadUnaligned<uint16_t>(&bytes[kMachineAt]) == EM_CUDA;
}

Elf64_Ehdr readCubinHeader(const Region& cubin) {
  const auto header = cubin.read<Elf64_Ehdr>(0, "a cubin's header");
  if (!startsAsCubin(cubin.bytes())) throw cubin.corrupt("expected the start of a cubin");
  if (header.e_ident[EI_CLASS] != ELFCLASS64) throw cubin.corrupt("only 64-bit cubins can be read", EI_CLASS);
  return header;
}

CubinFile::CubinFile(const Region& cubin)
    : cubin_(cubin), header_(readCubinHeader(cubin)), allowance_(kMostReadsOfEachByte * cubin.size()) {
  if (header_.e_shentsize != sizeof(Elf64_Shdr)) {
    throw cubin.corrupt(format("a section header cannot be {} bytes long", header_.e_shentsize),
                        offsetof(Elf64_Ehdr, e_shentsize));
  }
  // Unused here, but it comes last, so it shows whether the cubin was cut.
  tableOf(cubin, header_.e_phoff, header_.e_phnum, header_.e_phentsize, "the segment table");

  // Numbers that do not fit the header are kept in the first section.
  const auto first = cubin.read<Elf64_Shdr>(header_.e_shoff, "the section table");
  const uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
  const uint64_t namesIndex = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;
  const Region table = tableOf(cubin, header_.e_shoff, count, sizeof first, "the section table");
  const Region names = bytesOf(table.read<Elf64_Shdr>(namesIndex * sizeof first, "the section of names"));
  sections_.reserve(count);
  for (uint64_t index = 0; index < count; ++index) {
    const auto section = table.read<Elf64_Shdr>(index * sizeof first, "a section header");
    if (section.sh_type == SHT_PROGBITS) cubin.part(section.sh_offset, section.sh_size, "a section");
    indexOfName_.emplace(sections_.emplace_back(Section{nameAt(names, section.sh_name), section}).name, index);
  }
}

uint64_t CubinFile::sizeOf(std::string_view section) const {
  const auto found = indexOfName_.find(section);
  return found == indexOfName_.end() ? 0 : sections_[found->second].header.sh_size;
}

Region CubinFile::bytesOf(std::string_view section) {
  const auto found = indexOfName_.find(section);
  return found == indexOfName_.end() ? Region() : bytesOf(sections_[found->second].header);
}

std::vector<CubinFile::Symbol> CubinFile::symbols() {
  const auto found = std::ranges::find(sections_, SHT_SYMTAB, [](const Section& one) { return one.header.sh_type; });
  if (found == sections_.end()) return {};
  const Region whole = bytesOf(found->header);
  const Region table = tableOf(whole, 0, whole.size() / sizeof(Elf64_Sym), sizeof(Elf64_Sym), "the symbol table");
  const auto sectionAt = [&](uint64_t index, uint64_t at) {
    if (index >= sections_.size()) throw table.corrupt(format("there is no section {}", index), at);
    return &sections_[index];
  };
  const Region names = bytesOf(sectionAt(found->header.sh_link, 0)->header);
  const Region largeIndices = bytesOfType(SHT_SYMTAB_SHNDX);

  std::vector<Symbol> symbols(table.size() / sizeof(Elf64_Sym));
  for (uint64_t index = 0; index < symbols.size(); ++index) {
    Symbol& symbol = symbols[index];
    const uint64_t at = index * sizeof(Elf64_Sym);
    symbol.entry = table.read<Elf64_Sym>(at, "a symbol");
    symbol.name = nameAt(names, symbol.entry.st_name);
    if (symbol.entry.st_shndx == SHN_XINDEX) {
      symbol.section = sectionAt(largeIndices.read<uint32_t>(index * sizeof(uint32_t), "a symbol's section"), at);
    } else if (symbol.entry.st_shndx != SHN_UNDEF && symbol.entry.st_shndx < SHN_LORESERVE) {
      symbol.section = sectionAt(symbol.entry.st_shndx, at);
    }
  }
  return symbols;
}

Region CubinFile::bytesOf(const Elf64_Shdr& section) {
  const Region bytes = cubin_.part(section.sh_offset, section.sh_size, "a section");
  charge(bytes.size());
  return bytes;
}

Region CubinFile::bytesOfType(uint32_t type) {
  const auto found = std::ranges::find(sections_, type, [](const Section& one) { return one.header.sh_type; });
  return found == sections_.end() ? Region({}, cubin_.offset()) : bytesOf(found->header);
}

std::string_view CubinFile::nameAt(const Region& strings, uint64_t at) {
  const std::string_view name = strings.stringAt(at, "a name");
  charge(name.size());
  return name;
}

// Tables that point at the same bytes again and again would make a small file cost quadratic time and memory.
void CubinFile::charge(uint64_t bytes) {
  if (bytes > allowance_) throw cubin_.corrupt("the sections or names of this cubin overlap");
  allowance_ -= bytes;
}

}  // namespace gpurr::fatbin
