#include "fatbin/container.h"

#include "fatbin/unpacker.h"
#include "support/units.h"

namespace gpurr::fatbin {
namespace {

struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t headerBytes;
  uint64_t entryBytes;
};

// Counts from the start of the entry.
struct Stretch {
  uint32_t offset;
  uint32_t length;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t headerVersion;
  uint32_t headerBytes;
  uint64_t paddedBytes;
  uint32_t compressedBytes;
  uint32_t optionsAt;  // where a Stretch is, or zero
  uint16_t minor;
  uint16_t major;
  uint32_t sm;
  Stretch source;
  uint64_t flags;
  uint64_t obfuscation;
  uint64_t unpackedBytes;
};
static_assert(sizeof(ContainerHeader) == 16 && sizeof(EntryHeader) == 64);

constexpr uint64_t kDebug = 0x2;
constexpr uint64_t kLz4 = 0x2000;
constexpr uint64_t kZstd = 0x8000;
constexpr uint64_t kObfuscated = 0x10000;
constexpr uint64_t kExact = 0x100000;
constexpr uint64_t kFamily = 0x200000;

ImageKind kindOf(const EntryHeader& header) {
  switch (header.kind) {
    case 1: return ImageKind::ptx;
    case 2: return ImageKind::cubin;
    case 8: return ImageKind::ltoIr;
    default: return ImageKind::unknown;
  }
}

Compression compressionOf(const EntryHeader& header) {
  if ((header.flags & kZstd) != 0) return Compression::zstd;
  if ((header.flags & kLz4) != 0) return Compression::lz4;
  return header.compressedBytes == 0 ? Compression::none : Compression::unknown;
}

Architecture::Reach reachOf(const EntryHeader& header) {
  if ((header.flags & kExact) != 0) return Architecture::Reach::exact;
  return (header.flags & kFamily) != 0 ? Architecture::Reach::family : Architecture::Reach::portable;
}

std::string_view textIn(const Region& entry, Stretch stretch, std::string_view what) {
  const std::string_view text = entry.part(stretch.offset, stretch.length, what).text();
  return text.substr(0, text.find('\0'));
}

// PTX from -rdc carries the option that makes ptxas leave it unlinked.
bool asksForLinking(const Region& entry, const EntryHeader& header) {
  if (header.optionsAt == 0) return false;
  const auto stretch = entry.read<Stretch>(header.optionsAt, "the place of an entry's options");
  const std::string options = format(" {} ", textIn(entry, stretch, "an entry's options"));
  return options.find(" --compile-only ") != std::string::npos || options.find(" -c ") != std::string::npos;
}

void takeRecord(const Region& region, Budget& budget) {
  if (!budget.takeRecord()) throw region.corrupt(format("more than {} containers and images", kMaxRecords));
}

void takeUnpacked(const Region& entry, const Image& image, Budget& budget) {
  if (image.unpackedBytes > kMaxUnpackedImageBytes) {
    throw entry.corrupt(format("an image claims to unpack to {} bytes, and the limit is {}", image.unpackedBytes,
                               formatSize(kMaxUnpackedImageBytes)));
  }
  if (!budget.takeUnpacked(image.unpackedBytes)) {
    throw entry.corrupt(format("the images claim to unpack to more than {} times the file's size", kMaxExpansion));
  }
}

// Moves `rest` past the entry.
Image takeEntry(Region& rest, Budget& budget) {
  takeRecord(rest, budget);
  const auto header = rest.read<EntryHeader>(0, "an entry's header");
  if (header.headerBytes < sizeof header) {
    throw rest.corrupt(format("an entry's header cannot be {} bytes long", header.headerBytes));
  }
  const Region entry = rest.part(0, header.headerBytes, "an entry's header");
  const Region payload = rest.part(header.headerBytes, header.paddedBytes, "an entry's code");
  rest = rest.from(entry.size() + payload.size(), "the next entry");

  Image image{.kind = kindOf(header),
              .architecture = {header.sm, reachOf(header)},
              .version = {header.major, header.minor},
              .compression = compressionOf(header),
              .obfuscated = (header.flags & kObfuscated) != 0,
              .debug = (header.flags & kDebug) != 0,
              .offset = entry.offset(),
              .stored = payload,
              .unpackedBytes = payload.size()};
  if (image.kind == ImageKind::unknown) return image;
  image.source = textIn(entry, header.source, "an entry's source name");
  image.relocatable = image.kind == ImageKind::ltoIr || (image.kind == ImageKind::ptx && asksForLinking(entry, header));
  if (image.compression != Compression::none) {
    image.stored = payload.part(0, header.compressedBytes, "an entry's compressed code");
    image.unpackedBytes = header.unpackedBytes;
    if (image.isOpaque()) return image;
    checkSizes(image);
    takeUnpacked(entry, image, budget);
  }
  return image;
}

// memchr is vectorised and memmem is not, so look for one byte that is rare in tables of small numbers.
size_t findSignature(std::string_view text, size_t from) {
  constexpr size_t kRare = 3;
  for (size_t at = text.find(kContainerSignature[kRare], from + kRare); at != std::string_view::npos;
       at = text.find(kContainerSignature[kRare], at + 1)) {
    if (text[at - 1] == kContainerSignature[kRare - 1] && text.substr(at - kRare).starts_with(kContainerSignature)) {
      return at - kRare;
    }
  }
  return std::string_view::npos;
}

}  // namespace

bool startsAsContainer(ByteView bytes) { return textOf(bytes).starts_with(kContainerSignature.substr(0, 4)); }

Container readContainer(const Region& region, Budget& budget) {
  takeRecord(region, budget);
  const auto header = region.read<ContainerHeader>(0, "a fat binary's header");
  if (!startsAsContainer(region.bytes())) throw region.corrupt("expected the start of a fat binary");
  if (!region.text().starts_with(kContainerSignature)) {
    throw region.corrupt(format("a fat binary of version {} with a header of {} bytes is of no known format",
                                header.version, header.headerBytes));
  }
  Region rest = region.part(sizeof header, header.entryBytes, "a fat binary");
  Container container{.extent = region.part(0, sizeof header + rest.size(), "a fat binary")};
  while (rest.size() > 0) container.images.push_back(takeEntry(rest, budget));
  return container;
}

std::vector<Container> readContainers(const Region& region, Budget& budget) {
  std::vector<Container> containers;
  for (size_t at = 0; (at = region.text().find_first_not_of('\0', at)) != std::string_view::npos;) {
    at += containers.emplace_back(readContainer(region.from(at, "a fat binary"), budget)).extent.size();
  }
  return containers;
}

std::vector<Container> searchForContainers(const Region& region, Budget& budget) {
  std::vector<Container> containers;
  for (size_t at = 0; (at = findSignature(region.text(), at)) != std::string_view::npos;) {
    try {
      Container container = readContainer(region.from(at, "a fat binary"), budget);
      at += container.extent.size();
      if (!container.images.empty()) containers.push_back(std::move(container));
    } catch (const Error&) {
      // Programs that write or read fat binaries hold the signature as a constant.
      if (budget.overdrawn()) throw;
      at += kContainerSignature.size();
    }
  }
  return containers;
}

}  // namespace gpurr::fatbin
