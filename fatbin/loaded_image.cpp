#include "fatbin/loaded_image.h"

#include <elf.h>

#include <algorithm>

namespace gpurr {
namespace {

constexpr uint32_t kWrapperMagic = 0x466243b1;
constexpr uint32_t kContainerMagic = 0xba55ed50;

struct Wrapper {
  uint32_t magic;
  uint32_t version;
  const std::byte* container;
};

struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t headerBytes;
  uint64_t entryBytes;
};

uint64_t sizeOfCubin(const std::byte* cubin) {
  const auto header = loadUnaligned<Elf64_Ehdr>(cubin);
  const auto section = [&](uint64_t index) {
    return loadUnaligned<Elf64_Shdr>(cubin + header.e_shoff + index * header.e_shentsize);
  };
  // A count that does not fit the header is kept in the first section.
  const uint64_t sections = header.e_shnum == 0 && header.e_shoff != 0 ? section(0).sh_size : header.e_shnum;
  uint64_t size = std::max(header.e_shoff + sections * header.e_shentsize,
                           header.e_phoff + uint64_t{header.e_phnum} * header.e_phentsize);
  for (uint64_t index = 1; index < sections; ++index) {
    // Vendor sections for variables have sizes but no bytes.
    const Elf64_Shdr one = section(index);
    if (one.sh_type != SHT_NOBITS && one.sh_type < SHT_LOPROC) size = std::max(size, one.sh_offset + one.sh_size);
  }
  return size;
}

}  // namespace

ByteView extentOfLoadedImage(const void* image) {
  const auto* bytes = static_cast<const std::byte*>(image);
  if (loadUnaligned<uint32_t>(bytes) == kWrapperMagic) bytes = loadUnaligned<Wrapper>(bytes).container;
  if (loadUnaligned<uint32_t>(bytes) == kContainerMagic) {
    const auto header = loadUnaligned<ContainerHeader>(bytes);
    return {bytes, header.headerBytes + header.entryBytes};
  }
  if (std::memcmp(bytes, ELFMAG, SELFMAG) == 0) return {bytes, sizeOfCubin(bytes)};
  return {bytes, std::strlen(reinterpret_cast<const char*>(bytes)) + 1};
}

}  // namespace gpurr
