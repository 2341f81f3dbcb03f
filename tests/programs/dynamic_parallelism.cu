// A kernel that launches kernels.
#include <cuda_runtime.h>

#include <cstdio>

__global__ void child(unsigned* sum) { atomicAdd(sum, 3 * threadIdx.x + 1); }

__global__ void parent(unsigned* sum) { child<<<100, 32>>>(sum); }

int main() {
  unsigned* sum = nullptr;
  cudaMalloc(&sum, sizeof *sum);
  cudaMemset(sum, 0, sizeof *sum);
  parent<<<2, 1>>>(sum);
  unsigned result = 0;
  cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%u\n", result);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
