// The checksum of BuiltinKernels::launchChecksum, computed on the host.
#pragma once

#include "support/basics.h"

namespace gpurr::inline driver {

// `isAligned` says whether the bytes start at a multiple of eight on the GPU. The checksums of a piece's parts, each
// with its `offset`, add up to the piece's.
inline uint64_t checksumOf(ByteView bytes, bool isAligned, uint64_t offset = 0) {
  const auto scramble = [offset](uint64_t value, uint64_t position) {
    uint64_t x = (offset + position) * 0x9e37'79b9'7f4a'7c15 + value;
    x = (x ^ x >> 30) * 0xbf58'476d'1ce4'e5b9;
    x = (x ^ x >> 27) * 0x94d0'49bb'1331'11eb;
    return x ^ x >> 31;
  };
  uint64_t sum = 0;
  size_t at = 0;
  for (const size_t end = isAligned ? roundDown(bytes.size(), 8) : 0; at < end; at += 8)
    sum += scramble(loadUnaligned<uint64_t>(bytes.data() + at), at);
  for (; at < bytes.size(); ++at) sum += scramble(number(bytes[at]), at);
  return sum;
}

}  // namespace gpurr::inline driver
