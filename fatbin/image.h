// One piece of device code: an entry of a fat binary, or a file that is a cubin or PTX.
#pragma once

#include <compare>
#include <string>

#include "fatbin/architecture.h"
#include "fatbin/region.h"

namespace gpurr::fatbin {

enum class ImageKind : uint8_t { cubin, ptx, ltoIr, unknown };
enum class Compression : uint8_t { none, lz4, zstd, unknown };

struct Version {
  uint32_t major = 0;
  uint32_t minor = 0;

  std::string name() const { return format("{}.{}", major, minor); }
  auto operator<=>(const Version&) const = default;
};

// Points into the bytes that it was read from.
struct Image {
  ImageKind kind = ImageKind::unknown;
  Architecture architecture;
  Version version;  // of the PTX language; a cubin's is 1.ABI
  Compression compression = Compression::none;
  bool obfuscated = false;
  bool debug = false;
  // A container does not say this of a cubin: it takes inspect(), or knowing the host's section.
  bool relocatable = false;
  uint32_t toolkit = 0;  // the major version of CUDA that made a cubin, if inspect() found it
  uint64_t offset = 0;   // of the entry's header, in the file
  Region stored;
  uint64_t unpackedBytes = 0;
  std::string_view source;  // the name of the source file, which -G and -lineinfo keep

  // Whether gpurr can only list it, and cannot read its contents.
  bool isOpaque() const {
    return obfuscated || compression == Compression::unknown || kind == ImageKind::ltoIr || kind == ImageKind::unknown;
  }
  // As nvcc spells it: "sm_90a", "compute_90", "lto_90".
  std::string target() const;
};

std::string_view nameOf(ImageKind kind);
std::string_view nameOf(Compression compression);

// "8.0".
std::optional<Version> parseVersion(std::string_view text);

}  // namespace gpurr::fatbin
