// Built twice with a shared runtime, into libraries whose kernels have one name and different code.

#include <cuda_runtime.h>

#include <cstdio>

__device__ int total;
__constant__ int step = TWIN;

extern "C" __global__ void twin(int* out) { *out = total += step; }

extern "C" int runTwin() {
  int* out = nullptr;
  int result = 0;
  cudaMalloc(&out, sizeof result);
  for (int launch = 0; launch < TWIN; ++launch) twin<<<1, 1>>>(out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%d\n", result);
  return cudaGetLastError();
}
