#include "fatbin/image.h"

#include "support/text.h"

namespace gpurr::fatbin {

std::string Image::target() const {
  if (kind == ImageKind::ptx) return architecture.name("compute_");
  return architecture.name(kind == ImageKind::ltoIr ? "lto_" : "sm_");
}

std::string_view nameOf(ImageKind kind) {
  switch (kind) {
    case ImageKind::cubin: return "cubin";
    case ImageKind::ptx: return "ptx";
    case ImageKind::ltoIr: return "lto-ir";
    case ImageKind::unknown: break;
  }
  return "unknown";
}

std::string_view nameOf(Compression compression) {
  switch (compression) {
    case Compression::none: return "none";
    case Compression::lz4: return "lz4";
    case Compression::zstd: return "zstd";
    case Compression::unknown: break;
  }
  return "unknown";
}

std::optional<Version> parseVersion(std::string_view text) {
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const auto major = parseUnsigned(text.substr(0, dot));
  const auto minor = parseUnsigned(text.substr(dot + 1));
  if (!major || !minor || *major > 99 || *minor > 99) return std::nullopt;
  return Version{static_cast<uint32_t>(*major), static_cast<uint32_t>(*minor)};
}

}  // namespace gpurr::fatbin
