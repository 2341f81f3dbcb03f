// Scenarios of a service that is recorded while it runs, and of programs that crash.

#include <cudaProfiler.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

#include "tests/programs/graph_building.h"
#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

constexpr size_t kMebibyte = 1 << 20;
constexpr CUdeviceptr kNowhere = 0x1000;
constexpr uint32_t kSaltOfCrash = 666'666'666;

// No two MiBs of it are alike.
CUdeviceptr uploadCounting(size_t bytes) {
  std::vector<uint32_t> values(bytes / sizeof(uint32_t) + 1);  // the last may be sent in part
  std::iota(values.begin(), values.end(), 1);
  const CUdeviceptr buffer = Harness::allocate(bytes);
  check(cuMemcpyHtoD(buffer, values.data(), bytes));
  return buffer;
}

// As a framework does, which runs no exit handler then.
void abortOnFault(CUstream stream = nullptr) {
  if (cuStreamSynchronize(stream) != CUDA_SUCCESS) std::abort();
}

void fillGpu() {
  CUdeviceptr ballast = 0;
  for (size_t bytes = size_t{1} << 37; bytes > 0; bytes /= 2) {
    while (cuMemAlloc(&ballast, bytes) == CUDA_SUCCESS) continue;
  }
}

// Frees new buffers one by one, so that one of them goes while it is being copied.
void shed(const Harness& cuda, CUdeviceptr state, uint32_t salt) {
  std::vector<CUdeviceptr> buffers(40);
  for (CUdeviceptr& buffer : buffers) {
    check(cuMemAllocAsync(&buffer, Harness::kBytes, nullptr));
    cuda.mix(buffer, state, ++salt);
  }
  for (const CUdeviceptr buffer : buffers) {
    check(cuMemFreeAsync(buffer, nullptr));
    abortOnFault();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

CUgraphExec graphOfMixes(const Harness& cuda, CUdeviceptr state) {
  CUgraph graph = emptyGraph();
  CUgraphNode last = MixNode(cuda, state, state, 0).addTo(graph, {});
  for (uint32_t salt = 1; salt < 10; ++salt) last = MixNode(cuda, state, state, salt).addTo(graph, {last});
  return instantiate(graph);
}

// It holds 96 MiB of data and 32 MiB of zeros, and each step changes a little. Files with these names steer it.
void largeService(const Harness& cuda) {
  constexpr size_t kData = 96 * kMebibyte;
  CUdeviceptr large = uploadCounting(kData);
  check(cuMemsetD32(Harness::allocate(32 * kMebibyte), 0, 32 * kMebibyte / sizeof(uint32_t)));
  const CUdeviceptr state = Harness::upload(1);
  uint32_t* input = Harness::allocatePinned();
  const auto isTold = [](const char* name) { return std::filesystem::exists(name); };
  CUgraphExec graph = isTold("decode") ? graphOfMixes(cuda, state) : nullptr;
  if (isTold("fill")) fillGpu();
  for (uint32_t salt = 0; salt < 100'000 && !isTold("stop"); ++salt) {
    std::fill_n(input, Harness::kCount, salt);
    check(cuMemcpyHtoDAsync(state, input, Harness::kBytes / 2, nullptr));
    cuda.mix(large + salt % 3 * kMebibyte, state, salt);
    cuda.mix(state, large + salt % 96 * kMebibyte, salt);
    if (uint32_t count = kData / sizeof(uint32_t); isTold("churn"))
      Harness::launch(cuda.kernel("mix"), {}, {&large, &large, &salt, &count});
    if (isTold("juggle")) {
      const CUdeviceptr passing = Harness::allocate(4 * kMebibyte);
      cuda.mix(passing, state, salt);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      check(cuMemFree(passing));
    }
    if (graph != nullptr) check(cuGraphLaunch(graph, nullptr));
    if (isTold("shed")) shed(cuda, state, salt);
    if (isTold("crash")) cuda.mix(state, kNowhere, kSaltOfCrash);
    if (isTold("die")) std::raise(SIGKILL);
    abortOnFault();
    if (salt == 0) std::ofstream("serving").flush();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  std::puts("served");
}

// Work and copies in both directions are queued behind the fault.
void queueAroundFault(const Harness& cuda, CUdeviceptr data, uint32_t* host, CUstream stream) {
  check(cuMemcpyHtoDAsync(data, host, Harness::kBytes / 2, stream));
  cuda.mix(data, data, 1, {.stream = stream});
  cuda.mix(data, kNowhere, kSaltOfCrash, {.stream = stream});
  cuMemcpyDtoHAsync(host + Harness::kCount / 2, data, Harness::kBytes / 2, stream);
}

void faults(const Harness& cuda) {
  queueAroundFault(cuda, Harness::upload(1), Harness::allocatePinned(), nullptr);
  abortOnFault();
}

// It never asks the GPU again, so only the recorder learns of the fault.
void faultsUnawares(const Harness& cuda) {
  queueAroundFault(cuda, Harness::upload(1), Harness::allocatePinned(), nullptr);
}

void faultsInGraph(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  uint32_t* host = Harness::allocatePinned();
  CUstream stream = Harness::createStream();
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  queueAroundFault(cuda, data, host, stream);
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphInstantiate(&executable, graph, 0));
  std::fill_n(host, Harness::kCount, 7);
  check(cuGraphLaunch(executable, stream));
  abortOnFault(stream);
}

// Its window has one large allocation that is freed, and one that ends in a part of a MiB.
void largeStep(const Harness& cuda) {
  const CUdeviceptr kept = uploadCounting(64 * kMebibyte + 4099);
  const CUdeviceptr freed = uploadCounting(70 * kMebibyte);
  check(cuProfilerStart());
  cuda.mix(freed + 5 * kMebibyte, kept, 1);
  cuda.mix(kept + 64 * kMebibyte, freed + 5 * kMebibyte, 2);
  check(cuMemFree(freed));
  Harness::print(kept + 64 * kMebibyte);
}

// Prints how many bytes of each new allocation are not zero, although it has just freed others that were full of ones.
void reuseMemory(const Harness& cuda) {
  const CUdeviceptr kept = Harness::upload(1);
  cuda.mix(kept, kept, 1);
  for (const size_t size : {size_t{4099}, size_t{4099}, 70 * kMebibyte + 5, 70 * kMebibyte + 5}) {
    const CUdeviceptr fresh = Harness::allocate(size);
    std::vector<uint8_t> bytes(size);
    check(cuMemcpyDtoH(bytes.data(), fresh, size));
    std::printf("%td ", std::ssize(bytes) - std::ranges::count(bytes, 0));
    std::ranges::fill(bytes, 1);
    check(cuMemcpyHtoD(fresh, bytes.data(), size));
    check(cuMemFree(fresh));
  }
}

}  // namespace

Scenarios liveScenarios() {
  return {{"faults", faults},
          {"faults-in-graph", faultsInGraph},
          {"faults-unawares", faultsUnawares},
          {"large-service", largeService},
          {"large-step", largeStep},
          {"reuse-memory", reuseMemory}};
}

}  // namespace gpurr::test
