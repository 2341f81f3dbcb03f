// Limits on the work and memory that a trace can cause, however small it is. docs/trace-format.md lists these too.
#pragma once

#include "support/basics.h"

namespace gpurr::inline traces {

constexpr uint32_t kMaxChunkBytes = 64 * kMiB;

// The records up to any offset unpack to at most one chunk's limit and this many times the offset. A recording's are
// some 40 times its size. The writer pads records that compress better than this, to stay readable.
constexpr uint64_t kMaxExpansion = 256;
constexpr uint64_t leastFileBytesFor(uint64_t recordBytes) {
  return recordBytes > kMaxChunkBytes ? divideUp(recordBytes - kMaxChunkBytes, kMaxExpansion) : 0;
}

constexpr uint64_t kMaxKernelNameBytes = 256 * kKiB;
constexpr uint64_t kMaxRuns = 10'000;
// Operations times the repetitions of all runs.
constexpr uint64_t kMaxTimeSlots = uint64_t{1} << 32;
// Nine years: of a time in a repetition, and of all its durations together.
constexpr Nanoseconds kMaxTime{int64_t{1} << 58};

}  // namespace gpurr::inline traces
