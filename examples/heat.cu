// An ordinary CUDA program that knows nothing of gpurr: heat spreads over a plate while a second stream takes
// histograms of it. Its kernels are bound by arithmetic, by memory and by latency, so partitions affect each
// differently.

#include <cuda_runtime.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace heat {

constexpr int kSide = 2048;
constexpr int kCells = kSide * kSide;
constexpr int kBins = 256;
constexpr int kRounds = 8;
constexpr int kStepsPerRound = 10;

struct Stencil {
  float centre;
  float neighbour;
};
__constant__ Stencil stencil;

// The starting temperature is the escape time of the Mandelbrot set.
__global__ void ignite(float* plate) {
  const unsigned cell = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = cell / kSide;
  const float real = 3.0F * static_cast<float>(cell % kSide) / kSide - 2.0F;
  const float imaginary = 3.0F * static_cast<float>(row) / kSide - 1.5F;
  float x = 0;
  float y = 0;
  int turns = 0;
  for (; turns < 4 * (kBins - 1) && x * x + y * y < 4; ++turns) {
    const float nextX = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = nextX;
  }
  plate[cell] = static_cast<float>(turns) / 4;
}

// The plate's edges wrap around.
__global__ void diffuse(float* next, const float* plate) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  const auto at = [&](unsigned column, unsigned row) { return plate[row % kSide * kSide + column % kSide]; };
  const float around = at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1);
  next[y * kSide + x] = stencil.centre * at(x, y) + stencil.neighbour * around;
}

__global__ void histogram(unsigned* counts, const float* plate) {
  __shared__ unsigned ownCounts[kBins];
  ownCounts[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned cell = blockIdx.x * blockDim.x + threadIdx.x; cell < kCells; cell += gridDim.x * blockDim.x) {
    atomicAdd(&ownCounts[static_cast<unsigned>(plate[cell]) % kBins], 1U);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], ownCounts[threadIdx.x]);
}

__global__ void countWarm(unsigned* warm, const unsigned* counts) {
  *warm = 0;
  for (int bin = kBins / 8; bin < kBins; ++bin) *warm += counts[bin];
}

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "heat: %s\n", cudaGetErrorString(result));
  std::exit(EXIT_FAILURE);
}

template <class T>
T* allocate(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

cudaStream_t createStream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return stream;
}

void waitFor(cudaStream_t waiting, cudaStream_t awaited) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  check(cudaEventRecord(event, awaited));
  check(cudaStreamWaitEvent(waiting, event));
  check(cudaEventDestroy(event));
}

std::array<unsigned, kRounds> warmCellsByRound() {
  constexpr Stencil kStencil{0.5F, 0.125F};
  check(cudaMemcpyToSymbol(stencil, &kStencil, sizeof kStencil));
  auto* plate = allocate<float>(kCells);
  auto* next = allocate<float>(kCells);
  auto* snapshot = allocate<float>(kCells);
  auto* counts = allocate<unsigned>(kBins);
  auto* warm = allocate<unsigned>(kRounds);
  cudaStream_t physics = createStream();
  cudaStream_t statistics = createStream();

  ignite<<<kCells / 256, 256, 0, physics>>>(plate);
  for (int round = 0; round < kRounds; ++round) {
    for (int step = 0; step < kStepsPerRound; ++step) {
      diffuse<<<dim3(kSide / 32, kSide / 8), dim3(32, 8), 0, physics>>>(next, plate);
      std::swap(plate, next);
    }
    waitFor(physics, statistics);
    check(cudaMemcpyAsync(snapshot, plate, kCells * sizeof(float), cudaMemcpyDeviceToDevice, physics));
    waitFor(statistics, physics);
    check(cudaMemsetAsync(counts, 0, kBins * sizeof(unsigned), statistics));
    histogram<<<128, kBins, 0, statistics>>>(counts, snapshot);
    countWarm<<<1, 1, 0, statistics>>>(warm + round, counts);
  }
  check(cudaGetLastError());

  std::array<unsigned, kRounds> result{};
  check(cudaMemcpy(result.data(), warm, sizeof result, cudaMemcpyDeviceToHost));
  for (void* memory : std::array<void*, 5>{plate, next, snapshot, counts, warm}) check(cudaFree(memory));
  return result;
}

}  // namespace heat

int main() {
  const auto warm = heat::warmCellsByRound();
  std::printf("heat: %u warm cells after the first round, %u after the last\n", warm.front(), warm.back());
}
