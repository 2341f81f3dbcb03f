#include "recorder/collector/staging/checksum_copy.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "driver/checksum.h"

namespace gpurr::inline recorder {

#ifdef __x86_64__
namespace {

constexpr size_t kPageBytes = 4 * kKiB;
constexpr size_t kLineBytes = 64;

// NOLINTBEGIN(portability-simd-intrinsics): nothing portable stores past the caches.
// The stores pass the caches by, which spares reading what they overwrite. A CPU fetches nothing beyond a page by
// itself.
uint64_t streamPages(std::byte* to, ByteView from, bool isAligned) {
  uint64_t sum = 0;
  for (size_t page = 0; page < from.size(); page += kPageBytes) {
    const size_t ahead = page + kPageBytes < from.size() ? kPageBytes : 0;
    for (size_t line = page; line < page + kPageBytes; line += kLineBytes) {
      __builtin_prefetch(&from[line + ahead], 0, 2);
      for (size_t at = line; at < line + kLineBytes; at += sizeof(__m128i))
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(&from[at])));
    }
    sum += checksumOf(from.subspan(page, kPageBytes), isAligned, page);
  }
  _mm_sfence();
  return sum;
}
// NOLINTEND(portability-simd-intrinsics)

// AVX-512 multiplies eight words at a time.
[[gnu::target("avx512dq"), gnu::flatten]] uint64_t streamPagesWide(std::byte* to, ByteView from, bool isAligned) {
  return streamPages(to, from, isAligned);
}

}  // namespace

uint64_t copyAndChecksum(std::byte* to, ByteView from, bool isAligned) {
  return __builtin_cpu_supports("avx512dq") ? streamPagesWide(to, from, isAligned) : streamPages(to, from, isAligned);
}
#else
uint64_t copyAndChecksum(std::byte* to, ByteView from, bool isAligned) {
  std::memcpy(to, from.data(), from.size());
  return checksumOf(from, isAligned);
}
#endif

}  // namespace gpurr::inline recorder
