// A chain of programmatic dependent launches, each of which may start before the last has ended: once in a stream, and
// once captured as a graph. Needs sm_90.
#include <cuda_runtime.h>

#include <cstdio>

namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kCount = 64 * kThreads;

__global__ void follow(unsigned* out, const unsigned* in) {
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  out[index] = in[kCount - 1 - index] * 31 + index;
}

void launchChain(unsigned* links, cudaStream_t stream) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{kCount / kThreads, kThreads, 0, stream, &early, 1};
  for (size_t link = 0; link < 10; ++link)
    cudaLaunchKernelEx(&config, follow, links + (link + 1) % 2 * kCount, links + link % 2 * kCount);
}

}  // namespace

int main() {
  unsigned* links = nullptr;
  cudaStream_t stream = nullptr;
  cudaMalloc(&links, sizeof(unsigned) * 2 * kCount);
  cudaStreamCreate(&stream);
  cudaMemsetAsync(links, 1, sizeof(unsigned) * 2 * kCount, stream);
  launchChain(links, stream);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  launchChain(links, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);

  unsigned first = 0;
  cudaMemcpy(&first, links, sizeof first, cudaMemcpyDeviceToHost);
  std::printf("%u\n", first);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
