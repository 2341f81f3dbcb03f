// Plain kernels in many mixes of arithmetic and memory traffic. The model learns from them, and no error counts them.
// Usage: corpus-probes NAME. The name seeds the mix. It marks one warm step for `--window profiler`.

#include <cuda_profiler_api.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <string>

#include "native.h"

namespace corpus {

constexpr unsigned kFloats = 1U << 25;
constexpr unsigned kRow = 2048;
constexpr int kLaunches = 120;

enum class Access { stream, vectors, stencil, gather, column, atomic };

template <Access kAccess>
__device__ float load(const float* in, unsigned at, unsigned count) {
  if (kAccess == Access::vectors) {
    const float4 four = reinterpret_cast<const float4*>(in)[at];
    return four.x + four.y + four.z + four.w;
  }
  if (kAccess == Access::stencil) return in[at] + in[at + kRow - 1] + in[at + kRow + 1] + in[at + 2 * kRow];
  if (kAccess == Access::gather) return in[static_cast<unsigned>(uint64_t{count} * uint32_t{at * 2654435761U} >> 32)];
  if (kAccess == Access::column) return in[at % 32 * (count / 32) + at / 32];
  return in[at];
}

template <Access kAccess, class Number, int kTurns, bool kLoops>
__global__ void work(float* __restrict__ out, const float* __restrict__ in, unsigned count) {
  for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
    Number value = load<kAccess>(in, at, count);
#pragma unroll 32
    for (int turn = 0; turn < kTurns; ++turn) value = value * value - Number{0.25};
    if (kAccess == Access::atomic) {
      atomicAdd(out + at / 4, static_cast<float>(value));
    } else {
      out[at] = static_cast<float>(value);
    }
    if (!kLoops) break;
  }
}

struct Kernel {
  void (*function)(float*, const float*, unsigned);
  bool loops;
};

template <Access... kAccesses>
std::vector<Kernel> kernelsFor() {
  return {Kernel{work<kAccesses, float, 0, false>, false}...,   Kernel{work<kAccesses, float, 24, false>, false}...,
          Kernel{work<kAccesses, double, 32, false>, false}..., Kernel{work<kAccesses, float, 256, false>, false}...,
          Kernel{work<kAccesses, float, 2, true>, true}...,     Kernel{work<kAccesses, float, 96, true>, true}...};
}

void launchAll(const std::string& name, float* out, const float* in) {
  using enum Access;
  const std::vector<Kernel> kernels = kernelsFor<stream, vectors, stencil, gather, column, atomic>();
  std::seed_seq seed(name.begin(), name.end());
  std::mt19937 random(seed);
  for (int launch = 0; launch < kLaunches; ++launch) {
    const Kernel& kernel = kernels[random() % kernels.size()];
    const auto count = static_cast<unsigned>(std::exp2(16 + static_cast<double>(random() % 70) / 10)) / kRow * kRow;
    const unsigned threads = 64U << random() % 5;
    const unsigned blocks = kernel.loops ? std::min(count / threads, 128U << random() % 6) : count / threads;
    kernel.function<<<blocks, threads>>>(out, in, count);
  }
  check(cudaDeviceSynchronize());
}

// The window ends with this kernel, which collect.py cuts off.
__global__ void mark() {}

}  // namespace corpus

int main(int count, char** words) {
  using namespace corpus;
  if (count != 2) {
    std::fprintf(stderr, "usage: corpus-probes NAME\n");
    return 2;
  }
  const std::vector<float> values(kFloats, 0.3F);
  float* out = uploaded(values);
  const float* in = uploaded(values);
  launchAll(words[1], out, in);
  check(cudaProfilerStart());
  launchAll(words[1], out, in);
  mark<<<1, 1>>>();
  check(cudaProfilerStop());
}
