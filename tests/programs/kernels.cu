// The test kernels. Each handles `count` elements, whatever its grid.

#include "tests/programs/kernels.h"

using namespace gpurr::test;

namespace {

template <class Body>
__device__ void forEachIndex(uint32_t count, const Body& body) {
  for (uint32_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x)
    body(index);
}

#ifdef GPURR_REBUILT
constexpr bool kIsRebuilt = true;
#else
constexpr bool kIsRebuilt = false;
#endif

__device__ uint64_t now() {
  uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

}  // namespace

extern "C" {

__device__ uint32_t table[kTableSize];

__global__ void mix(uint32_t* out, const uint32_t* in, uint32_t salt, uint32_t count) {
  forEachIndex(count, [&](uint32_t index) { mixOne(index, out, in, salt); });
}

__global__ void gather(uint32_t count, Gather job) {
  forEachIndex(count, [&](uint32_t index) { mixOne(index, job.out, sourceOf(index, job), 0); });
}

__global__ void mixTable(uint32_t* out) {
  forEachIndex(kTableSize, [&](uint32_t index) { mixOne(index, out, table, 0); });
}

__global__ void stirTable(uint32_t* out) {
  forEachIndex(kTableSize, [&](uint32_t index) {
    mixOne(index, table, out, 1);
    mixOne(index, out, table, 2);
  });
}

__global__ void third(float* out, const uint32_t* in, uint32_t count) {
  forEachIndex(count, [&](uint32_t index) { out[index] = thirdOf(in[index], kIsRebuilt); });
}

__global__ void accumulate(float* sums, uint32_t salt, uint32_t count) {
  forEachIndex(count * kTermsPerSum, [&](uint32_t index) { atomicAdd(&sums[index % count], termOf(index, salt)); });
}

__global__ void takeSlots(uint32_t* slots, uint32_t* taken, uint32_t count) {
  forEachIndex(count, [&](uint32_t index) { slots[atomicAdd(taken, 1U) % count] = (index + 1) * 0x9e3779b1U; });
}

__global__ void lastSm(uint32_t* out) {
  uint32_t sm = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  atomicMax(out, sm);
}

// It has only the name of one of NCCL's.
__global__ void ncclDevKernel_pretend() {}

#ifdef GPURR_REBUILT
__device__ uint32_t isRebuilt;
__global__ void readClock(uint64_t* out, uint32_t index) { out[index] = now(); }
#else
__global__ void readClock(uint64_t* out) { *out = now(); }
#endif

// Every block takes this long.
__global__ void linger(uint64_t nanoseconds) {
  for (const uint64_t start = now(); now() - start < lingeringFor(nanoseconds, kIsRebuilt);) continue;
}
}
