#include "fatbin/callers.h"

#include <algorithm>

#include "fatbin/cubin_file.h"
#include "support/text.h"

namespace gpurr::fatbin {
namespace {

// The indices of the undefined symbols that a function calls, from its section of attributes.
std::vector<uint32_t> externsIn(const Region& attributes) {
  constexpr uint8_t kWithPayload = 4;
  constexpr uint8_t kExterns = 0x0f;
  struct Header {
    uint8_t format;
    uint8_t attribute;
    uint16_t size;
  };
  std::vector<uint32_t> symbols;
  for (uint64_t at = 0; at < attributes.size();) {
    const auto header = attributes.read<Header>(at, "an attribute");
    const Region payload =
        attributes.part(at + sizeof header, header.format == kWithPayload ? header.size : 0, "an attribute's value");
    at += sizeof header + payload.size();
    for (uint64_t item = 0; header.attribute == kExterns && item < payload.size(); item += sizeof(uint32_t))
      symbols.push_back(payload.read<uint32_t>(item, "a called symbol"));
  }
  return symbols;
}

Callers callersInCubin(std::string_view name, const Region& cubin) {
  constexpr uint8_t kKernelSymbol = 0x10;
  CubinFile file(cubin);
  const std::vector<CubinFile::Symbol> symbols = file.symbols();
  std::set<uint32_t> wanted;
  for (uint32_t index = 0; index < symbols.size(); ++index) {
    if (symbols[index].section == nullptr && symbols[index].name.find(name) != std::string_view::npos)
      wanted.insert(index);
  }
  Callers callers;
  if (wanted.empty()) return callers;
  for (const CubinFile::Symbol& symbol : symbols) {
    if (symbol.section == nullptr || ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC) continue;
    const std::vector<uint32_t> called = externsIn(file.bytesOf(format(".nv.info.{}", symbol.name)));
    if (std::ranges::none_of(called, [&](uint32_t index) { return wanted.contains(index); })) continue;
    if ((symbol.entry.st_other & kKernelSymbol) != 0) {
      callers.kernels.emplace(symbol.name);
    } else {
      callers.mayBeAny = true;
    }
  }
  callers.mayBeAny = callers.mayBeAny || callers.kernels.empty();
  return callers;
}

// A function's text reaches from its keyword to the next function's.
Callers callersInPtx(std::string_view name, std::string_view text) {
  constexpr std::string_view kEntry = ".entry ";
  constexpr std::string_view kFunction = ".func";
  Callers callers;
  if (text.find(name) == std::string_view::npos) return callers;
  size_t entry = text.find(kEntry);
  size_t function = text.find(kFunction);
  for (size_t start = std::min(entry, function); start != std::string_view::npos;) {
    const bool isKernel = start == entry;
    if (isKernel) {
      entry = text.find(kEntry, start + 1);
    } else {
      function = text.find(kFunction, start + 1);
    }
    const std::string_view whole = text.substr(start, std::min(entry, function) - start);
    start = std::min(entry, function);
    const size_t body = whole.find('{');
    if (body == std::string_view::npos || whole.find(name, body) == std::string_view::npos) continue;
    if (isKernel) {
      callers.kernels.emplace(trimmed(whole.substr(kEntry.size(), whole.find_first_of("({") - kEntry.size())));
    } else {
      callers.mayBeAny = true;
    }
  }
  return callers;
}

}  // namespace

Callers callersOf(std::string_view name, ImageKind kind, const Region& unpacked) {
  return kind == ImageKind::cubin ? callersInCubin(name, unpacked) : callersInPtx(name, unpacked.text());
}

}  // namespace gpurr::fatbin
