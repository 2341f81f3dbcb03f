// Prints what the CUDA runtime answers, for the virtual device to be held against a card. Nothing that it prints
// depends on a kernel having run. With an argument, it makes a call that only a card serves.
#include <cuda_runtime.h>

#include <array>
#include <cstdio>

__device__ int counter = 41;
__constant__ float weights[3] = {0.5F, 0.25F, 0.125F};

struct Wide {
  char tag;
  double values[5];
};

__global__ void plain(float* out, Wide wide, short offset) {
  out[threadIdx.x] =
      weights[threadIdx.x % 3] * static_cast<float>(wide.values[offset % 5] + wide.tag) + static_cast<float>(counter);
}

__global__ void __launch_bounds__(192) bounded(float* out) {
  __shared__ float tile[1000];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

// HUNGER=8 takes few registers; the default takes so many that a block of 1024 does not fit.
#ifndef HUNGER
#define HUNGER 96
#endif

__global__ void hungry(float* out) {
  float kept[HUNGER];
#pragma unroll
  for (int index = 0; index < HUNGER; ++index) kept[index] = out[threadIdx.x + index];
  __syncthreads();
#pragma unroll
  for (int index = 0; index < HUNGER; ++index) out[threadIdx.x + index] = kept[HUNGER - 1 - index];
}

__global__ void __cluster_dims__(2, 1, 1) paired(float* out) { out[blockIdx.x] = 1; }

namespace {

template <class Kernel>
const void* entry(Kernel* kernel) {
  return reinterpret_cast<const void*>(kernel);
}

void show(const char* what, cudaError_t result) {
  std::printf("%s: %s (%s)\n", what, cudaGetErrorName(result), cudaGetErrorString(result));
  cudaGetLastError();
}

void showDevice() {
  show("flags", cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  cudaDeviceProp gpu{};
  show("properties", cudaGetDeviceProperties(&gpu, 0));
  std::printf("sm_%d%d, %d SMs of %d threads, %d blocks, %zu bytes; a block has %zu, %zu or %zu, and %dx%dx%d; %d %d\n",
              gpu.major, gpu.minor, gpu.multiProcessorCount, gpu.maxThreadsPerMultiProcessor,
              gpu.maxBlocksPerMultiProcessor, gpu.sharedMemPerMultiprocessor, gpu.reservedSharedMemPerBlock,
              gpu.sharedMemPerBlock, gpu.sharedMemPerBlockOptin, gpu.maxThreadsDim[0], gpu.maxThreadsDim[1],
              gpu.maxThreadsDim[2], gpu.cooperativeLaunch, gpu.clusterLaunch);
  show("another device", cudaSetDevice(99));
}

void showKernel(const char* name, const void* kernel) {
  cudaFuncAttributes its{};
  int blocks = 0;
  int grid = 0;
  int threads = 0;
  cudaFuncGetAttributes(&its, kernel);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 96, 9000);
  cudaOccupancyMaxPotentialBlockSize(&grid, &threads, kernel);
  std::printf(
      "%s: %d registers, %d threads; %zu shared, %d dynamic, %zu constant, %zu local; ptx %d, sm %d; %d blocks; best "
      "%dx%d\n",
      name, its.numRegs, its.maxThreadsPerBlock, its.sharedSizeBytes, its.maxDynamicSharedSizeBytes, its.constSizeBytes,
      its.localSizeBytes, its.ptxVersion, its.binaryVersion, blocks, grid, threads);
}

void showMemory(float* out) {
  void* memory = nullptr;
  show("too much memory", cudaMalloc(&memory, size_t{1} << 42));
  show("a lot of memory", cudaMalloc(&memory, size_t{40} << 30));
  show("free", cudaFree(memory));
  show("free twice", cudaFree(memory));

  int count = 0;
  std::array<float, 3> floats{};
  cudaMemcpyFromSymbol(&count, static_cast<const void*>(&counter), sizeof count);
  cudaMemcpyToSymbol(weights, floats.data(), sizeof(float), sizeof(float));
  cudaMemcpyFromSymbol(floats.data(), weights, sizeof floats);
  std::printf("symbols: %d %g %g %g\n", count, floats[0], floats[1], floats[2]);
  show("beyond a symbol", cudaMemcpyFromSymbol(floats.data(), static_cast<const void*>(&counter), sizeof floats));
  show("not a symbol", cudaMemcpyFromSymbol(floats.data(), static_cast<const void*>(&count), sizeof count));

  size_t pitch = 0;
  std::array<char, 7> text{"abcdef"};
  cudaMallocPitch(&memory, &pitch, 3, 2);
  cudaMemcpy2D(memory, pitch, text.data(), 3, 3, 2, cudaMemcpyHostToDevice);
  cudaMemset2D(memory, pitch, '-', 1, 2);
  cudaMemcpy2D(out, 3, memory, pitch, 3, 2, cudaMemcpyDeviceToDevice);
  cudaMemcpy(text.data(), out, 6, cudaMemcpyDeviceToHost);
  std::printf("pitch %zu: %s\n", pitch, text.data());
}

void launchEveryWay(float* out) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100);
  int priority = 0;
  cudaStreamGetPriority(stream, &priority);
  std::printf("priority %d\n", priority);

  plain<<<dim3(3, 2), 64>>>(out, Wide{}, 1);
  hungry<<<2640, 256>>>(out);
  paired<<<8, 32>>>(out);
  void* argument = static_cast<void*>(&out);
  show("cudaLaunchKernel", cudaLaunchKernel(entry(bounded), 5, 192, &argument, 100, stream));
  show("cooperative", cudaLaunchCooperativeKernel(entry(bounded), 4, 64, &argument, 0, stream));
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {4, 1, 1};
  const cudaLaunchConfig_t config{16, 128, 0, stream, &cluster, 1};
  show("cudaLaunchKernelEx", cudaLaunchKernelEx(&config, bounded, out));

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(out, 0, 64, stream);
  cudaLaunchKernelEx(&config, bounded, out);
  cudaMemcpyAsync(out + 16, out, 64, cudaMemcpyDeviceToDevice, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  show("graph", cudaGraphLaunch(executable, stream));
  show("synchronize", cudaDeviceSynchronize());
}

void showRefusals(float* out) {
  plain<<<1, 2048>>>(out, Wide{}, 0);
  show("block too large", cudaGetLastError());
  plain<<<0, 32>>>(out, Wide{}, 0);
  show("empty grid", cudaGetLastError());
  plain<<<1, dim3(1, 1, 128)>>>(out, Wide{}, 0);
  show("block too deep", cudaGetLastError());
  bounded<<<1, 256>>>(out);
  show("beyond launch bounds", cudaGetLastError());
  if (HUNGER > 64) hungry<<<1, 1024>>>(out);
  show("too many registers", cudaGetLastError());
  bounded<<<1, 32, 48 * 1024>>>(out);
  show("too much shared memory", cudaGetLastError());
  show("too high a limit",
       cudaFuncSetAttribute(entry(bounded), cudaFuncAttributeMaxDynamicSharedMemorySize, 227 * 1024));
  show("a higher limit", cudaFuncSetAttribute(entry(bounded), cudaFuncAttributeMaxDynamicSharedMemorySize, 100 * 1024));
  bounded<<<1, 32, 48 * 1024>>>(out);
  show("within it", cudaGetLastError());
  paired<<<3, 32>>>(out);
  show("half a cluster", cudaGetLastError());
  void* argument = static_cast<void*>(&out);
  show("too large to cooperate", cudaLaunchCooperativeKernel(entry(bounded), 100'000, 64, &argument));
}

}  // namespace

int main(int argc, char** /*argv*/) {
  showDevice();
  float* out = nullptr;
  show("cudaMalloc", cudaMalloc(&out, 1 << 20));
  cudaFuncAttributes unused{};
  if (const cudaError_t loading = cudaFuncGetAttributes(&unused, entry(plain)); loading != cudaSuccess) {
    plain<<<1, 1>>>(out, Wide{}, 0);
    show("launch", cudaGetLastError());
    return 1;
  }
  showKernel("plain", entry(plain));
  showKernel("bounded", entry(bounded));
  showKernel("hungry", entry(hungry));
  showMemory(out);
  launchEveryWay(out);
  showRefusals(out);
  cudaIpcMemHandle_t handle{};
  if (argc > 1) show("ipc", cudaIpcGetMemHandle(&handle, out));
}
