// Scenarios of launches, copies, streams and the program's own life.

#include <cudaProfiler.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "tests/programs/harness.h"
#include "tests/programs/kernels.h"
#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

constexpr size_t kBytes = Harness::kBytes;

// Launches 0 and 2 are `mix`, with 528 blocks of which an H100 holds 264; launch 1 is `gather`.
void basic(const Harness& cuda) {
  const std::array sources = {Harness::upload(1), Harness::upload(2)};
  const CUdeviceptr table = Harness::allocate(sizeof sources);
  check(cuMemcpyHtoD(table, sources.data(), sizeof sources));
  const CUdeviceptr out = Harness::allocate();
  check(cuMemsetD32(out, 7, Harness::kCount));

  cuda.mix(out, sources[0], 1, {528, 1024});
  uint32_t count = Harness::kCount;
  Gather job{sources.size(), reinterpret_cast<const uint32_t* const*>(table), reinterpret_cast<uint32_t*>(out)};
  Harness::launch(cuda.kernel("gather"), {}, {&count, &job});
  check(cuMemcpyDtoD(sources[1], out, kBytes));
  cuda.mix(out, sources[1], 2, {528, 1024});
  Harness::print(out);
}

// Every step reads what the one before wrote in another stream, and each is ordered by a different means.
void streams(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr in = Harness::upload(2);
  CUstream first = Harness::createStream();
  CUstream second = Harness::createStream(CU_STREAM_NON_BLOCKING, -1);
  CUstream blocking = Harness::createStream(CU_STREAM_DEFAULT);
  uint32_t salt = 0;
  const auto step = [&](CUstream stream) { cuda.mix(data, in, ++salt, {.stream = stream}); };

  step(first);
  check(cuStreamWaitEvent(second, Harness::recordEvent(first), 0));
  step(second);
  check(cuStreamSynchronize(second));
  step(first);
  check(cuEventSynchronize(Harness::recordEvent(first)));
  step(second);
  while (cuStreamQuery(second) == CUDA_ERROR_NOT_READY) continue;
  step(blocking);
  step(nullptr);
  step(CU_STREAM_PER_THREAD);
  check(cuCtxSynchronize());
  step(first);
  check(cuStreamSynchronize(first));
  Harness::print(data);
}

// Three launches before the window, two in it and one after.
void window(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr in = Harness::upload(2);
  for (uint32_t salt = 0; salt < 3; ++salt) cuda.mix(data, in, salt);
  check(cuProfilerStart());
  cuda.mix(data, in, 10);
  cuda.mix(data, in, 11);
  check(cuProfilerStop());
  cuda.mix(data, in, 12);
  Harness::print(data);
}

void twoWindows(const Harness& cuda) {
  window(cuda);
  window(cuda);
}

// Addresses recur, and most of each allocation is never written.
void lifetimes(const Harness& cuda) {
  const CUdeviceptr in = Harness::upload(1);
  for (uint32_t round = 0; round < 3; ++round) {
    const CUdeviceptr scratch = Harness::allocate(4 * kBytes);
    const CUdeviceptr written = scratch + round * kBytes;
    check(cuMemsetD8(written, 1, kBytes));
    cuda.mix(written, in, round);
    cuda.mix(in, written, round);
    check(cuMemFree(scratch));
  }
  Harness::print(in);
}

// The upload's source is written by the download before it, after both calls have returned.
void pinned(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr other = Harness::upload(2);
  uint32_t* host = Harness::allocatePinned();
  CUstream stream = Harness::createStream();
  for (uint32_t round = 0; round < 2; ++round) {
    cuda.mix(data, other, round, {.stream = stream});
    check(cuMemcpyDtoHAsync(host, data, kBytes, stream));
    check(cuMemcpyHtoDAsync(other, host, kBytes, stream));
    check(cuStreamSynchronize(stream));
    std::fill_n(host, Harness::kCount, round);
  }
  check(cuMemFreeHost(host));
  Harness::print(other);
}

void pitched(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  std::vector<uint32_t> host = Harness::pattern(2);
  const CUDA_MEMCPY2D up{.srcXInBytes = 8,
                         .srcY = 1,
                         .srcMemoryType = CU_MEMORYTYPE_HOST,
                         .srcHost = host.data(),
                         .srcPitch = 128,
                         .dstY = 2,
                         .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                         .dstDevice = data,
                         .dstPitch = 256,
                         .WidthInBytes = 40,
                         .Height = 9};
  check(cuMemcpy2D(&up));
  check(cuMemsetD2D16Async(data + 64, 256, 0xbeef, 5, 7, nullptr));
  cuda.mix(data, data, 1);
  const CUDA_MEMCPY3D down{.srcZ = 1,
                           .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = data,
                           .srcPitch = 256,
                           .srcHeight = 4,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstHost = host.data(),
                           .dstPitch = 64,
                           .dstHeight = 8,
                           .WidthInBytes = 48,
                           .Height = 3,
                           .Depth = 2};
  check(cuMemcpy3D(&down));
  Harness::print(data);
}

void globals(const Harness& cuda) {
  CUdeviceptr data = Harness::upload(1);
  CUdeviceptr table = 0;
  check(cuLibraryGetGlobal(&table, nullptr, cuda.library(), "table"));
  check(cuMemcpyHtoD(table, Harness::pattern(2).data(), kTableSize * sizeof(uint32_t)));
  Harness::launch(cuda.kernel("mixTable"), {}, {&data});
  uint32_t salt = 3;
  uint32_t count = kTableSize;
  Harness::launch(cuda.kernel("mix"), {}, {&table, &data, &salt, &count});
  Harness::launch(cuda.kernel("mixTable"), {}, {&data});
  Harness::print(data);
}

// The other ways to load, find and launch a kernel; and a setting that changes between two launches.
void entryPoints(const Harness& /*cuda*/) {
  struct {
    CUdeviceptr out = Harness::upload(1);
    CUdeviceptr in = Harness::upload(2);
    uint32_t salt = 5;
    uint32_t count = Harness::kCount;
  } packed;
  CUmodule module = nullptr;
  check(cuModuleLoad(&module, Harness::ptxPath().c_str()));
  CUfunction mix = nullptr;
  check(cuModuleGetFunction(&mix, module, "mix"));

  size_t size = sizeof packed;
  std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                CU_LAUNCH_PARAM_END};
  for (const cuuint64_t flags : {CU_GET_PROC_ADDRESS_LEGACY_STREAM, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM}) {
    void* found = nullptr;
    check(cuGetProcAddress("cuLaunchKernel", &found, CUDA_VERSION, flags, nullptr));
    const auto sharedBytes = static_cast<unsigned>(60'000 * flags);
    check(cuFuncSetAttribute(mix, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(sharedBytes)));
    check(reinterpret_cast<decltype(&cuLaunchKernel)>(found)(mix, 4, 1, 1, 256, 1, 1, sharedBytes, nullptr, nullptr,
                                                             extra.data()));
  }
  Harness::print(packed.out);
  check(cuModuleUnload(module));
}

// Launch 0 is plain, 1 has clusters of 8, and 2 is cooperative with 64 blocks, two to an SM. None waits at a barrier.
void demanding(const Harness& cuda) {
  CUdeviceptr data = Harness::upload(1);
  uint32_t salt = 1;
  uint32_t count = Harness::kCount;
  std::array<void*, 4> arguments = {&data, &data, &salt, &count};
  cuda.mix(data, data, 0);
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  cluster.value.clusterDim = {8, 1, 1};
  const CUlaunchConfig config{64, 1, 1, 128, 1, 1, 0, nullptr, &cluster, 1};
  check(cuLaunchKernelEx(&config, cuda.kernel("mix"), arguments.data(), nullptr));
  check(cuLaunchCooperativeKernel(cuda.kernel("mix"), 64, 1, 1, 1024, 1, 1, 0, nullptr, arguments.data()));
  Harness::print(data);
}

// Two kernels of 4 waves of 50 us on a whole H100, and between them a download for which the host waits and then
// sleeps.
void pausing(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  uint64_t nanoseconds = 50'000;
  Harness::launch(cuda.kernel("linger"), {1056, 1024}, {&nanoseconds});
  Harness::print(data);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  Harness::launch(cuda.kernel("linger"), {1056, 1024}, {&nanoseconds});
}

// Takes a second on one TPC, and ends by itself.
void slow(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  cuda.mix(data, data, 1);
  uint64_t nanoseconds = 15'000'000;
  Harness::launch(cuda.kernel("linger"), {264, 1024}, {&nanoseconds});
}

void manyLaunches(const Harness& cuda) {
  CUdeviceptr data = Harness::upload(1);
  uint32_t count = 32;
  CUfunction mix = cuda.kernel("mix");
  for (uint32_t salt = 0; salt < 100'000; ++salt) Harness::launch(mix, {1, 32}, {&data, &data, &salt, &count});
  Harness::print(data);
}

void threads(const Harness& cuda) {
  const std::array buffers = {Harness::upload(1), Harness::upload(2), Harness::upload(3)};
  {
    std::vector<std::jthread> workers;
    workers.reserve(buffers.size());
    for (const CUdeviceptr data : buffers) {
      workers.emplace_back([&cuda, data] {
        check(cuCtxSetCurrent(cuda.context()));
        for (uint32_t salt = 0; salt < 300; ++salt) cuda.mix(data, data, salt, {.stream = CU_STREAM_PER_THREAD});
      });
    }
  }
  std::ranges::for_each(buffers, Harness::print);
}

void nondeterministic(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  CUdeviceptr time = Harness::allocate(sizeof(uint64_t));
  for (uint32_t salt = 0; salt < 12; ++salt) {
    if (salt == 5) Harness::launch(cuda.kernel("readClock"), {1, 1}, {&time});
    cuda.mix(data, data, salt);
  }
}

void unsupported(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  check(cuStreamWaitValue32(nullptr, data, 100'000, CU_STREAM_WAIT_VALUE_EQ));  // the upload has stored it
  cuda.mix(data, data, 1);
  Harness::print(data);
}

// Larger than the recorder's ring, so that the program must wait for the collector.
void large(const Harness& cuda) {
  std::vector<uint32_t> host(20'000'000);
  std::ranges::generate(host, [state = 1U]() mutable { return state = state * 1664525 + 1013904223; });
  const CUdeviceptr data = Harness::allocate(host.size() * sizeof host[0]);
  check(cuMemcpyHtoD(data, host.data(), host.size() * sizeof host[0]));
  cuda.mix(data + 50'000'000, data, 1);
  Harness::print(data + 50'000'000);
}

void releasesContext(const Harness& cuda) {
  basic(cuda);
  check(cuDevicePrimaryCtxRelease(0));
}

void forks(const Harness& cuda) {
  basic(cuda);
  if (fork() == 0) std::exit(EXIT_SUCCESS);  // through the parent's exit handlers
  wait(nullptr);
}

void fails(const Harness& cuda) {
  basic(cuda);
  std::exit(42);
}

void killed(const Harness& cuda) {
  basic(cuda);
  std::raise(SIGKILL);
}

void killsCollector(const Harness& cuda) {
  basic(cuda);
  std::this_thread::sleep_for(std::chrono::seconds(2));  // for the collector's next flush
  kill(getppid(), SIGKILL);
  large(cuda);
}

// What the golden traces hold.
void assorted(const Harness& cuda) {
  for (const auto part : {basic, streams, lifetimes, pinned, pitched, globals, entryPoints, demanding}) part(cuda);
}

void idle(const Harness& /*cuda*/) { Harness::allocate(); }

}  // namespace

Scenarios basicScenarios() {
  return {{"assorted", assorted},
          {"basic", basic},
          {"demanding", demanding},
          {"entry-points", entryPoints},
          {"fails", fails},
          {"forks", forks},
          {"globals", globals},
          {"idle", idle},
          {"killed", killed},
          {"kills-collector", killsCollector},
          {"large", large},
          {"lifetimes", lifetimes},
          {"many-launches", manyLaunches},
          {"nondeterministic", nondeterministic},
          {"pausing", pausing},
          {"pinned", pinned},
          {"pitched", pitched},
          {"releases-context", releasesContext},
          {"slow", slow},
          {"streams", streams},
          {"threads", threads},
          {"two-windows", twoWindows},
          {"unsupported", unsupported},
          {"window", window}};
}

}  // namespace gpurr::test
