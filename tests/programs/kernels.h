// What one thread of each test kernel does. kernels.cu runs these on a GPU, and the stand-in driver on the host.
#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__CUDA__)
#define GPURR_ANYWHERE __host__ __device__ inline
#else
#define GPURR_ANYWHERE inline
#endif

namespace gpurr::test {

constexpr uint32_t kTableSize = 16;

// Neither commutative nor idempotent, so a launch that is missing, doubled or out of order changes the result.
GPURR_ANYWHERE void mixOne(uint32_t index, uint32_t* out, const uint32_t* in, uint32_t salt) {
  const uint32_t sum = out[index] * 31 + in[index] + salt;
  out[index] = (sum ^ sum >> 15) * 0x9e3779b1U + index;
}

// A later build of the kernels, for --substitute, has a global of this name. It rounds `third` differently, and its
// `linger` takes 5% longer.
constexpr const char* kMarkOfRebuild = "isRebuilt";

GPURR_ANYWHERE float thirdOf(uint32_t value, bool isRebuilt) {
  return isRebuilt ? static_cast<float>(value) * (1.0F / 3) : static_cast<float>(value) / 3;
}

GPURR_ANYWHERE uint64_t lingeringFor(uint64_t nanoseconds, bool isRebuilt) {
  return isRebuilt ? nanoseconds * 21 / 20 : nanoseconds;
}

// What `accumulate` adds to a sum. They differ so much in size that the order of adding changes the rounding.
constexpr uint32_t kTermsPerSum = 256;
GPURR_ANYWHERE float termOf(uint32_t index, uint32_t salt) {
  return static_cast<float>((index + salt) * 0x9e3779b1U >> 12) * 0.001F;
}

// Its pointers hide in a struct and in device memory, where no replay could translate them.
struct Gather {
  uint8_t sourceCount;
  const uint32_t* const* sources;
  uint32_t* out;
};

GPURR_ANYWHERE const uint32_t* sourceOf(uint32_t index, const Gather& gather) {
  return gather.sources[index % gather.sourceCount];
}

}  // namespace gpurr::test
