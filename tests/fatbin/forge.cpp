#include "tests/fatbin/forge.h"

#include <elf.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

namespace gpurr::test::forge {
namespace {

using fatbin::Compression;

template <class... T>
std::string packed(const T&... values) {
  return (std::string(textOf(bytesOf(values))) + ...);
}

std::string padded(std::string bytes) {
  bytes.resize(roundUp(bytes.size(), 8));
  return bytes;
}

uint32_t addName(std::string& names, const std::string& name) {
  const auto at = static_cast<uint32_t>(names.size());
  names += name + '\0';
  return at;
}

struct Section {
  std::string name;
  std::string bytes;
  Elf64_Shdr header{.sh_type = SHT_PROGBITS};
};

// The sections get the numbers from 1 on.
std::string elf(Elf64_Ehdr header, std::vector<Section> sections) {
  sections.push_back({".shstrtab", "", {.sh_type = SHT_STRTAB}});
  std::string names(1, '\0');
  for (Section& section : sections) section.header.sh_name = addName(names, section.name);
  sections.back().bytes = names;

  std::string body;
  std::string table = packed(Elf64_Shdr{});
  for (Section& section : sections) {
    section.header.sh_offset = sizeof header + body.size();
    if (section.header.sh_type != SHT_NOBITS) section.header.sh_size = section.bytes.size();
    body += padded(section.bytes);
    table += packed(section.header);
  }
  std::memcpy(header.e_ident, ELFMAG "\x02\x01\x01", 7);
  header.e_ehsize = sizeof header;
  header.e_shoff = sizeof header + body.size();
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shstrndx = static_cast<uint16_t>(sections.size());
  header.e_shnum = static_cast<uint16_t>(sections.size() + 1);
  return packed(header) + body + table;
}

std::string hostElf(uint16_t type, const std::vector<Part>& parts) {
  std::vector<Section> sections;
  sections.reserve(parts.size());
  for (const auto& [name, bytes] : parts) sections.push_back({name, bytes});
  return elf({.e_type = type, .e_machine = EM_X86_64, .e_version = 1}, sections);
}

std::string attribute(uint8_t id, const std::string& payload) {
  return packed(uint8_t{4}, id, static_cast<uint16_t>(payload.size())) + payload;
}

std::string compressed(const std::string& plain, Compression compression) {
  if (compression == Compression::none) return plain;
  std::string out(2 * plain.size() + 128, '\0');
  out.resize(compression == Compression::zstd
                 ? ZSTD_compress(out.data(), out.size(), plain.data(), plain.size(), 3)
                 : LZ4_compress_default(plain.data(), out.data(), static_cast<int>(plain.size()),
                                        static_cast<int>(out.size())));
  return out;
}

// zlib's format is the deflated stream between a header of two bytes and a checksum of four.
std::string deflated(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string out(size, '\0');
  compress(reinterpret_cast<Bytef*>(out.data()), &size, reinterpret_cast<const Bytef*>(plain.data()), plain.size());
  return out.substr(2, size - 6);
}

uint16_t u16(size_t value) { return static_cast<uint16_t>(value); }
uint32_t u32(size_t value) { return static_cast<uint32_t>(value); }

}  // namespace

std::string Cubin::bytes() const {
  enum : uint16_t { strings = 1, symbols, info, text, global, constant };
  std::vector<Section> sections = {{".strtab", std::string(1, '\0'), {.sh_type = SHT_STRTAB}},
                                   {".symtab", packed(Elf64_Sym{}), {.sh_type = SHT_SYMTAB, .sh_link = strings}},
                                   {".nv.info"},
                                   {".text.all", std::string(16, 'x')},
                                   {".nv.global", "", {.sh_type = SHT_NOBITS, .sh_size = 46}},
                                   {".nv.constant3", std::string(256, '\0')},
                                   {".nv.compat", packed(uint8_t{2}, uint8_t{9}, static_cast<uint16_t>(exact))}};
  const auto addSymbol = [&](const std::string& name, uint8_t type, uint8_t other, uint16_t section, uint64_t size) {
    sections[symbols - 1].bytes +=
        packed(Elf64_Sym{addName(sections[strings - 1].bytes, name), type, other, section, 0, size});
    return static_cast<uint32_t>(sections[symbols - 1].bytes.size() / sizeof(Elf64_Sym) - 1);
  };
  addSymbol("table", STT_OBJECT, 0, global, 40);
  addSymbol("both", STT_OBJECT, 4, global, 6);
  addSymbol("weights", STT_OBJECT, 0, constant, 256);
  addSymbol("elsewhere", STT_OBJECT, 0, SHN_UNDEF, 4);
  addSymbol("notAKernel", STT_FUNC, 0, text, 16);
  for (const std::string& kernel : kernels) {
    const uint32_t symbol = addSymbol(kernel, STT_FUNC, 0x10, text, 16);
    sections[info - 1].bytes += attribute(0x2f, packed(symbol, registers));
    sections.push_back({".nv.info." + kernel, attribute(0x17, packed(0, uint16_t{1}, uint16_t{8}, 8 << 18)) +
                                                  attribute(0x17, packed(0, 0, 1 << 18)) +
                                                  attribute(0x05, packed(128, 1, 1))});
    sections.push_back({".nv.shared." + kernel, "", {.sh_type = SHT_NOBITS, .sh_size = 2224}});
  }
  Elf64_Ehdr header{.e_type = static_cast<uint16_t>(relocatable ? ET_REL : ET_EXEC),
                    .e_machine = EM_CUDA,
                    .e_version = 1,
                    .e_flags = sm << 8};
  header.e_ident[EI_ABIVERSION] = abi;
  if (abi == 7) {
    header.e_version = 126;
    header.e_flags = sm | (exact ? 0xd00 : 0x500);
  }
  return elf(header, sections);
}

std::string ptx(const std::string& target, const std::string& version) {
  return ".version " + version + "\n.target " + target + R"(
.global .align 8 .v2 .f32 pairs[3];
.global .attribute(.managed) .u16 both;
.const .b8 weights[256] = {1, 2};
.extern .global .u32 elsewhere;
.visible .entry work(.param .u8 tag, .param .u64 data) .maxntid 128 .reqnctapercluster 2, 1, 1 { { ret; } }
)";
}

std::string Entry::bytes() const {
  constexpr uint32_t kFixedHeader = 64;
  const std::string stored = compressed(code, compression);
  const bool isPlain = compression == Compression::none;
  const uint64_t codec = compression == Compression::lz4 ? 0x2000 : 0x8000;
  return packed(kind, uint16_t{0x101}, static_cast<uint32_t>(kFixedHeader + padded(source).size()),
                uint64_t{padded(stored).size()}, static_cast<uint32_t>(isPlain ? 0 : stored.size()), 0,
                static_cast<uint16_t>(version.minor), static_cast<uint16_t>(version.major), sm, kFixedHeader,
                static_cast<uint32_t>(source.size()), flags | 0x11 | (isPlain ? 0 : codec), uint64_t{0},
                uint64_t{isPlain ? 0 : code.size()}) +
         padded(source) + padded(stored);
}

Entry cubinEntry(const Cubin& cubin, Compression compression) {
  return {2, cubin.sm, cubin.bytes(), compression, {1, cubin.abi}, cubin.exact ? Entry::kExact : 0};
}

Entry ptxEntry(uint32_t sm, fatbin::Version version, uint64_t flags) {
  return {1, sm, ptx(format("sm_{}", sm), version.name()) + '\0', Compression::lz4, version, flags};
}

std::string container(const std::vector<Entry>& entries) {
  std::string body;
  for (const Entry& entry : entries) body += entry.bytes();
  return packed(0xba55ed50, uint16_t{1}, uint16_t{16}, uint64_t{body.size()}) + body;
}

std::string sharedLibrary(const std::vector<Part>& sections) { return hostElf(ET_DYN, sections); }
std::string program(const std::vector<Part>& sections) { return hostElf(ET_EXEC, sections); }

std::string archive(const std::vector<Part>& members) {
  std::string bytes = "!<arch>\n";
  for (const auto& [name, contents] : members) {
    bytes += format("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n{}{}", name + '/', 0, 0, 0, 644, contents.size(), contents,
                    contents.size() % 2 == 0 ? "" : "\n");
  }
  return bytes;
}

std::string dll(const std::vector<Part>& sections) {
  constexpr size_t kOptionalHeader = 112;
  constexpr size_t kSectionHeader = 40;
  constexpr uint32_t kReadableData = 0x40000040;
  std::string head = patched("MZ" + std::string(62, '\0'), 60, 64) + packed(0x4550, u16(0x8664), u16(sections.size())) +
                     packed(0, 0, 0, u16(kOptionalHeader), u16(0x2022)) +
                     patched(std::string(kOptionalHeader, '\0'), 0, u16(0x20b));
  const size_t bodyAt = head.size() + kSectionHeader * sections.size();
  std::string body;
  for (const auto& [name, bytes] : sections) {
    const uint32_t at = u32(bodyAt + body.size());
    head += (name + std::string(8, '\0')).substr(0, 8) +
            packed(u32(bytes.size()), at, u32(bytes.size()), at, 0, 0, 0, kReadableData);
    body += bytes;
  }
  return head + body;
}

std::string zip(const std::vector<Part>& files, bool deflates) {
  constexpr uint16_t kNameIsUtf8 = 0x800;
  std::string body;
  std::string directory;
  for (const auto& [name, bytes] : files) {
    const std::string stored = deflates ? deflated(bytes) : bytes;
    const uint32_t checksum = u32(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
    const std::string common = packed(u16(20), kNameIsUtf8, u16(deflates ? 8 : 0), 0, checksum, u32(stored.size()),
                                      u32(bytes.size()), u16(name.size()), u16(0));
    directory += format("PK\1\2{}{}{}{}", packed(u16(20)), common, packed(u16(0), 0, 0, u32(body.size())), name);
    body += format("PK\3\4{}{}{}", common, name, stored);
  }
  return body + directory + "PK\5\6" +
         packed(0, u16(files.size()), u16(files.size()), u32(directory.size()), u32(body.size()), u16(0));
}

std::vector<Part> assortment() {
  const std::string mixed = container({cubinEntry({.sm = 80}),
                                       cubinEntry({.sm = 86}, Compression::lz4),
                                       cubinEntry({.abi = 8, .exact = true}, Compression::zstd),
                                       ptxEntry(100, {8, 8}, Entry::kFamily),
                                       {.kind = 8, .code = "secret", .flags = Entry::kObfuscated},
                                       {.kind = 77, .code = "strange"}});
  const std::string small = container({cubinEntry({.kernels = {"tucked"}}, Compression::lz4)});
  const std::string library = sharedLibrary({{".nv_fatbin", mixed}, {".rodata", "odd" + small + "rest"}});
  const std::string relocatable = container({cubinEntry({.relocatable = true}, Compression::zstd)});
  return {
      {"mixed.fatbin", mixed},
      {"abi7.cubin", Cubin().bytes()},
      {"abi8.cubin", Cubin{.abi = 8}.bytes()},
      {"text.ptx", ptx("sm_80")},
      {"library.so", library},
      {"library.dll", dll({{".rdata", "odd" + small + "rest"}, {".nv_fatbin", small}})},
      {"demo.whl", zip({{"a.py", "import os"}, {"a/text.ptx", ptx("sm_80")}, {"b.zip", zip({{"c", small}}, false)}})},
      {"archive.a", archive({{"one.o", hostElf(ET_REL, {{"__nv_relfatbin", relocatable}})}, {"two.fatbin", small}})}};
}

}  // namespace gpurr::test::forge
