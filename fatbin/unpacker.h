// Decompresses images, one after another, into the same memory.
#pragma once

#include <memory>

#include "fatbin/image.h"

struct ZSTD_DCtx_s;

namespace gpurr::fatbin {

// Throws if the compressed data cannot have the sizes that its entry gives. It does not unpack the data.
void checkSizes(const Image& image);

class Unpacker {
 public:
  Unpacker();

  // The result lasts until the next call. If it was compressed, its offsets count from its own start.
  Region unpack(const Image& image);
  // The same for the first `most` bytes, which costs little however large the image is.
  Region unpackStart(const Image& image, uint64_t most);

 private:
  MutableBytes room(uint64_t bytes);

  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
  std::unique_ptr<std::byte[]> buffer_;
  uint64_t capacity_ = 0;
};

}  // namespace gpurr::fatbin
