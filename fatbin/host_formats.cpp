#include "fatbin/host_formats.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/COFF.h>
#include <llvm/Object/ELF.h>

namespace gpurr::fatbin {
namespace {

namespace coff = llvm::COFF;
namespace elf = llvm::ELF;
namespace object = llvm::object;

constexpr size_t kMaxNameBytes = 255;

void require(llvm::Error error, const Region& file, uint64_t at) {
  if (error) throw file.corrupt(printable(llvm::toString(std::move(error))), at);
}

template <class T>
T required(llvm::Expected<T> value, const Region& file, uint64_t at) {
  require(value.takeError(), file, at);
  return std::move(*value);
}

template <class Format>
FileKind kindOf(const object::ELFFile<Format>& parsed, const Region& file) {
  const auto& header = parsed.getHeader();
  if (header.e_type == elf::ET_REL) return FileKind::object;
  const auto segments = required(parsed.program_headers(), file, header.e_phoff);
  // A position-independent program has a library's type.
  const bool isStarted = llvm::any_of(segments, [](const auto& segment) { return segment.p_type == elf::PT_INTERP; });
  return header.e_type == elf::ET_DYN && !isStarted ? FileKind::sharedLibrary : FileKind::program;
}

template <class Format>
HostFile readAs(const Region& file) {
  const auto parsed = required(object::ELFFile<Format>::create(file.text()), file, 0);
  const uint64_t tableAt = parsed.getHeader().e_shoff;
  // The table comes last, so this is where a cut file fails: say how much of it is left.
  file.part(tableAt, tableAt == 0 ? 0 : sizeof(typename Format::Shdr), "the section table");
  const auto sections = required(parsed.sections(), file, tableAt);
  HostFile host{.kind = kindOf(parsed, file)};
  if (sections.empty()) return {host.kind, {{{}, file}}};
  if (sections.size() > kMaxRecords) throw file.corrupt(format("more than {} sections", kMaxRecords), tableAt);

  const std::string_view names = required(parsed.getSectionStringTable(sections), file, tableAt);
  uint64_t dataBytes = 0;
  for (const auto& section : sections) {
    if (section.sh_type != elf::SHT_PROGBITS || (section.sh_flags & elf::SHF_EXECINSTR) != 0) continue;
    const uint64_t at = tableAt + (&section - sections.data()) * sizeof section;
    if (section.sh_name > names.size()) throw file.corrupt("a section's name is outside the table of names", at);
    std::string_view name = names.substr(section.sh_name, kMaxNameBytes);
    name = name.substr(0, name.find('\0'));
    host.dataSections.push_back({name, file.part(section.sh_offset, section.sh_size, format("section {}", name))});
    // Sections that overlap would make the search read the same bytes again and again.
    dataBytes += section.sh_size;
    if (dataBytes > file.size()) throw file.corrupt("sections overlap", at);
  }
  return host;
}

}  // namespace

HostFile readHostElf(const Region& file) {
  const auto [width, order] = object::getElfArchType(file.text());
  const bool isLittle = order == elf::ELFDATA2LSB;
  if (width == elf::ELFCLASS64) return isLittle ? readAs<object::ELF64LE>(file) : readAs<object::ELF64BE>(file);
  if (width == elf::ELFCLASS32) return isLittle ? readAs<object::ELF32LE>(file) : readAs<object::ELF32BE>(file);
  throw file.corrupt("the ELF header is cut, or is neither of 32 nor of 64 bits");
}

bool startsAsWindowsFile(ByteView bytes) {
  const std::string_view text = textOf(bytes);
  const llvm::file_magic magic = llvm::identify_magic(text);
  if (magic != llvm::file_magic::coff_object) return magic == llvm::file_magic::pecoff_executable;
  // An object has only two bytes of magic, which other files have by chance, unless it is of the big kind.
  if (text.starts_with(std::string_view("\0\0\xff\xff", 4))) return true;
  if (text.size() <= sizeof(object::coff_file_header)) return false;
  const auto header = loadUnaligned<object::coff_file_header>(bytes.data());
  return (header.Machine == coff::IMAGE_FILE_MACHINE_AMD64 || header.Machine == coff::IMAGE_FILE_MACHINE_ARM64) &&
         header.SizeOfOptionalHeader == 0 &&
         std::string_view("./_").find(text[sizeof header]) != std::string_view::npos;
}

HostFile readWindowsFile(const Region& file) {
  const auto parsed = required(object::COFFObjectFile::create({file.text(), "file"}), file, 0);
  if (parsed->getNumberOfSections() > kMaxRecords) throw file.corrupt(format("more than {} sections", kMaxRecords));
  HostFile host{.kind = FileKind::object};
  if (parsed->getDOSHeader() != nullptr)
    host.kind =
        (parsed->getCharacteristics() & coff::IMAGE_FILE_DLL) != 0 ? FileKind::sharedLibrary : FileKind::program;
  uint64_t dataBytes = 0;
  for (const object::SectionRef& reference : parsed->sections()) {
    const object::coff_section* section = parsed->getCOFFSection(reference);
    if (section->PointerToRawData == 0 || (section->Characteristics & coff::IMAGE_SCN_CNT_CODE) != 0) continue;
    const uint64_t at = reinterpret_cast<const char*>(section) - file.text().data();
    const std::string_view name = required(parsed->getSectionName(section), file, at).substr(0, kMaxNameBytes);
    const uint64_t bytes = parsed->getSectionSize(section);
    host.dataSections.push_back({name, file.part(section->PointerToRawData, bytes, format("section {}", name))});
    dataBytes += bytes;
    if (dataBytes > file.size()) throw file.corrupt("sections overlap", at);
  }
  return host;
}

bool startsAsArchive(ByteView bytes) {
  return textOf(bytes).starts_with(object::ArchiveMagic) || textOf(bytes).starts_with(object::ThinArchiveMagic);
}

std::vector<HostPart> membersOfArchive(const Region& file) {
  if (file.text().starts_with(object::ThinArchiveMagic)) {
    throw file.corrupt("a thin archive holds only the names of its members").advising("name its object files instead");
  }
  uint64_t next = std::string_view(object::ArchiveMagic).size();
  const auto archive = required(object::Archive::create({file.text(), "archive"}), file, next);
  std::vector<HostPart> members;
  llvm::Error error = llvm::Error::success();
  for (const object::Archive::Child& child : archive->children(error)) {
    const uint64_t at = child.getChildOffset();
    if (members.size() == kMaxRecords) throw file.corrupt(format("more than {} members", kMaxRecords), at);
    const std::string_view name = required(child.getName(), file, at);
    const llvm::StringRef contents = required(child.getBuffer(), file, at);
    const Region bytes = file.part(contents.data() - file.text().data(), contents.size(), "a member of the archive");
    members.push_back({name.substr(0, kMaxNameBytes), bytes});
    next = bytes.offset() + bytes.size() - file.offset();
  }
  require(std::move(error), file, next);
  return members;
}

}  // namespace gpurr::fatbin
