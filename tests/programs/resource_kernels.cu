// Test kernels that need more than memory: conditions, surfaces, textures and the heap.

#include <cuda_runtime.h>

#include <cstdlib>

#include "tests/programs/resource_kernels.h"

using namespace gpurr::test;

extern "C" {

__global__ void steer(cudaGraphConditionalHandle condition, uint32_t* cell) {
  cudaGraphSetConditional(condition, countDown(*cell));
}

// These two run as one block with a thread for each texel.
__global__ void stirSurface(cudaSurfaceObject_t surface, uint32_t salt) {
  const auto byte = static_cast<int>(threadIdx.x * sizeof(uint32_t));
  const auto row = static_cast<int>(threadIdx.y);
  surf2Dwrite(stirred(surf2Dread<uint32_t>(surface, byte, row), salt), surface, byte, row);
}

__global__ void fetch(uint32_t* out, cudaTextureObject_t texture, uint32_t level) {
  const auto centre = [](unsigned index, unsigned count) {
    return (static_cast<float>(index) + 0.5F) / static_cast<float>(count);
  };
  uint32_t& own = out[threadIdx.y * blockDim.x + threadIdx.x];
  own = stirred(own, tex2DLod<uint32_t>(texture, centre(threadIdx.x, blockDim.x), centre(threadIdx.y, blockDim.y),
                                        static_cast<float>(level)));
}

__global__ void borrowFromHeap(uint32_t* out) {
  auto* cell = static_cast<volatile uint32_t*>(malloc(sizeof(uint32_t)));
  *cell = *out;
  *out = stirred(*cell, 1);
  free(const_cast<uint32_t*>(cell));
}
}
