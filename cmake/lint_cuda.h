// What nvcc declares by itself, for clang-tidy to read the project's CUDA files with.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __cluster_dims__(...)

// clang's wrapper for <new> expects malloc to be declared.
#include <stdlib.h>
// Only now can the runtime be included.
#include <cuda_runtime.h>

extern const __device__ uint3 threadIdx, blockIdx, blockDim, gridDim;
template <class T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const T* from, size_t size);
__device__ unsigned atomicAdd(unsigned* sum, unsigned addend);
__device__ float atomicAdd(float* sum, float addend);
__device__ unsigned atomicMax(unsigned* address, unsigned value);
__device__ float rsqrtf(float value);
__device__ float floorf(float value);
__device__ void* malloc(size_t size) noexcept;
__device__ void free(void* block) noexcept;
__device__ void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value);
template <class T>
__device__ T surf2Dread(cudaSurfaceObject_t surface, int x, int y);
template <class T>
__device__ void surf2Dwrite(T value, cudaSurfaceObject_t surface, int x, int y);
template <class T>
__device__ T tex2DLod(cudaTextureObject_t texture, float x, float y, float level);
extern "C" int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void* stream = nullptr);
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, void* stream = nullptr);
