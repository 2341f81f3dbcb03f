#include "fatbin/unpacker.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>

namespace gpurr::fatbin {
namespace {

// These return how many bytes they made.
uint64_t unpackLz4(const Image& image, MutableBytes into) {
  const ByteView stored = image.stored.bytes();
  if (stored.size() > LZ4_MAX_INPUT_SIZE) throw image.stored.corrupt("an LZ4 block cannot be this long");
  const auto* const in = reinterpret_cast<const char*>(stored.data());
  auto* const out = reinterpret_cast<char*>(into.data());
  const auto storedBytes = static_cast<int>(stored.size());
  const auto wanted = static_cast<int>(into.size());
  const int made = into.size() == image.unpackedBytes
                       ? LZ4_decompress_safe(in, out, storedBytes, wanted)
                       : LZ4_decompress_safe_partial(in, out, storedBytes, wanted, wanted);
  if (made < 0) throw image.stored.corrupt("LZ4 data is corrupt, or longer than its entry says");
  return made;
}

size_t checked(size_t zstdResult, const Image& image) {
  if (ZSTD_isError(zstdResult) == 0) return zstdResult;
  throw image.stored.corrupt(format("zstd data does not unpack: {}", ZSTD_getErrorName(zstdResult)));
}

uint64_t unpackZstd(ZSTD_DCtx* context, const Image& image, MutableBytes into) {
  const ByteView stored = image.stored.bytes();
  if (into.size() == image.unpackedBytes) {
    return checked(ZSTD_decompressDCtx(context, into.data(), into.size(), stored.data(), stored.size()), image);
  }
  ZSTD_inBuffer in{stored.data(), stored.size(), 0};
  ZSTD_outBuffer out{into.data(), into.size(), 0};
  checked(ZSTD_DCtx_reset(context, ZSTD_reset_session_only), image);
  checked(ZSTD_decompressStream(context, &out, &in), image);
  return out.pos;
}

}  // namespace

void checkSizes(const Image& image) {
  // One byte of LZ4 lengthens a match by at most this.
  constexpr uint64_t kMostLz4Expansion = 255;
  const ByteView stored = image.stored.bytes();
  bool isPossible = image.unpackedBytes <= kMostLz4Expansion * stored.size();
  if (image.compression == Compression::zstd) {
    checked(ZSTD_findFrameCompressedSize(stored.data(), stored.size()), image);
    const uint64_t framed = ZSTD_getFrameContentSize(stored.data(), stored.size());
    isPossible = framed == ZSTD_CONTENTSIZE_UNKNOWN || framed == image.unpackedBytes;
  }
  if (!isPossible) {
    throw image.stored.corrupt(
        format("this image does not unpack to {} bytes, as its entry says", image.unpackedBytes));
  }
}

Unpacker::Unpacker() : zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!zstd_) throw std::bad_alloc();
}

Region Unpacker::unpack(const Image& image) { return unpackStart(image, image.unpackedBytes); }

Region Unpacker::unpackStart(const Image& image, uint64_t most) {
  if (image.isOpaque()) throw image.stored.corrupt("this image is in a form that only NVIDIA's tools can read");
  const uint64_t wanted = std::min(most, image.unpackedBytes);
  if (image.compression == Compression::none) return image.stored.part(0, wanted, "an image");

  const MutableBytes into = room(wanted);
  const uint64_t made =
      image.compression == Compression::lz4 ? unpackLz4(image, into) : unpackZstd(zstd_.get(), image, into);
  if (made != wanted) {
    throw image.stored.corrupt(
        format("an image unpacks to {} bytes, but its entry says {}", made, image.unpackedBytes));
  }
  return Region(into);
}

// Left uninitialised, so that a false size costs only address space, and no memory.
MutableBytes Unpacker::room(uint64_t bytes) {
  if (!buffer_ || bytes > capacity_) {
    buffer_.reset();
    buffer_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    capacity_ = bytes;
  }
  return {buffer_.get(), bytes};
}

}  // namespace gpurr::fatbin
