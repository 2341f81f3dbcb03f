// The ELF structure of a cubin. LLVM could read it, but must stay out of other people's programs.
#pragma once

#include <elf.h>

#include <unordered_map>
#include <vector>

#include "fatbin/region.h"

namespace gpurr::fatbin {

bool startsAsElf(ByteView bytes);
bool startsAsCubin(ByteView bytes);
// Throws unless it is a cubin's.
Elf64_Ehdr readCubinHeader(const Region& cubin);

class CubinFile {
 public:
  struct Section {
    std::string_view name;
    Elf64_Shdr header{};
  };
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry{};
    const Section* section = nullptr;  // none if it is undefined or absolute
  };

  explicit CubinFile(const Region& cubin);

  const Elf64_Ehdr& header() const { return header_; }
  const Region& region() const { return cubin_; }

  // A section that is not there is empty.
  uint64_t sizeOf(std::string_view section) const;
  Region bytesOf(std::string_view section);
  std::vector<Symbol> symbols();

 private:
  Region bytesOf(const Elf64_Shdr& section);
  Region bytesOfType(uint32_t type);
  std::string_view nameAt(const Region& strings, uint64_t at);
  void charge(uint64_t bytes);

  Region cubin_;
  Elf64_Ehdr header_;
  uint64_t allowance_;
  std::vector<Section> sections_;
  std::unordered_map<std::string_view, size_t> indexOfName_;
};

}  // namespace gpurr::fatbin
