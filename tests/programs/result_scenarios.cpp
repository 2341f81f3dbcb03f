// Scenarios whose results are hard to check: they vary from run to run, or others write to their memory too.

#include <cudaProfiler.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

constexpr size_t kBytes = Harness::kBytes;
constexpr Shape kEverywhere{528, 256};

CUdeviceptr zeros() {
  const CUdeviceptr buffer = Harness::allocate();
  check(cuMemsetD8(buffer, 0, kBytes));
  return buffer;
}

// Launches 0 to 2 add floats, and launch 3 fills slots in any order.
void atomics(const Harness& cuda) {
  CUdeviceptr sums = zeros();
  CUdeviceptr slots = zeros();
  CUdeviceptr taken = zeros();
  uint32_t count = Harness::kCount;
  for (uint32_t salt = 1; salt <= 3; ++salt)
    Harness::launch(cuda.kernel("accumulate"), kEverywhere, {&sums, &salt, &count});
  Harness::launch(cuda.kernel("takeSlots"), {32, 32}, {&slots, &taken, &count});
  std::vector<float> values(count);
  check(cuMemcpyDtoH(values.data(), sums, kBytes));
}

// Some values end up rounded otherwise than in any replay. Only the stand-in lets the host store to device memory.
void roundsOtherwise(const Harness& cuda, bool hasAtomics) {
  const CUdeviceptr sums = Harness::allocate();
  check(cuMemsetD32(sums, std::bit_cast<uint32_t>(3.0F), Harness::kCount));
  if (hasAtomics) atomics(cuda);
  cuda.mix(zeros(), Harness::upload(1), 1);
  check(cuCtxSynchronize());
  std::fill_n(reinterpret_cast<float*>(sums), 100, std::nextafter(3.0F, 4.0F));
}

// Mixing makes a rounding error into another number altogether.
void chaos(const Harness& cuda) {
  CUdeviceptr sums = zeros();
  uint32_t count = Harness::kCount;
  uint32_t salt = 1;
  Harness::launch(cuda.kernel("accumulate"), kEverywhere, {&sums, &salt, &count});
  const CUdeviceptr mixed = Harness::upload(1);
  for (int round = 0; round < 3; ++round) cuda.mix(mixed, sums, salt);
}

// The step in the window computes what the one before it did.
void repeatsItself(const Harness& cuda) {
  CUdeviceptr in = Harness::upload(1);
  CUdeviceptr out = Harness::allocate();
  uint32_t count = Harness::kCount;
  Harness::launch(cuda.kernel("third"), {}, {&out, &in, &count});
  check(cuProfilerStart());
  Harness::launch(cuda.kernel("third"), {}, {&out, &in, &count});
  Harness::print(out);
}

// The one result goes straight to the host, which then uses the buffer for something else.
void writesToHost(const Harness& cuda) {
  uint32_t* host = Harness::allocatePinned();
  std::ranges::copy(Harness::pattern(2), host);
  cuda.mix(reinterpret_cast<CUdeviceptr>(host), Harness::upload(1), 1);
  check(cuCtxSynchronize());
  std::printf("%08x\n", host[5]);
  std::fill_n(host, Harness::kCount, 7);
}

// A framework's pool, of which each launch uses a little. The host stores to it before launches 0 and 100.
void managedPool(const Harness& cuda) {
  constexpr size_t kPoolBytes = size_t{64} << 20;
  CUdeviceptr pool = 0;
  check(cuMemAllocManaged(&pool, kPoolBytes, CU_MEM_ATTACH_GLOBAL));
  const CUdeviceptr in = pool + kPoolBytes / 2;
  for (uint32_t salt = 0; salt < 200; ++salt) {
    if (salt == 100) check(cuCtxSynchronize());
    if (salt % 100 == 0) std::ranges::copy(Harness::pattern(salt + 1), reinterpret_cast<uint32_t*>(in));
    cuda.mix(pool, in, salt);
  }
  Harness::print(pool);
}

// The host fills the next buffer of a pool while the GPU works on the last, and never waits in between.
void managedBuffers(const Harness& cuda, size_t bytes, bool storesElsewhere) {
  CUdeviceptr pool = 0;
  check(cuMemAllocManaged(&pool, bytes, CU_MEM_ATTACH_GLOBAL));
  for (uint32_t salt = 1; salt <= 3; ++salt) {
    const CUdeviceptr in = pool + salt * (bytes / 8);
    std::ranges::copy(Harness::pattern(salt), reinterpret_cast<uint32_t*>(in));
    cuda.mix(pool + salt * kBytes, in, salt);
    if (storesElsewhere) reinterpret_cast<uint32_t*>(pool + bytes / 2)[salt] = salt;
  }
  Harness::print(pool + 3 * kBytes);
}

// Run by the next scenario, and unrecorded.
void writesToShared(const Harness& cuda) {
  CUipcMemHandle handle{};
  std::ifstream("handle").read(handle.reserved, sizeof handle);
  CUdeviceptr shared = 0;
  check(cuIpcOpenMemHandle(&shared, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  cuda.mix(shared, Harness::upload(3), 77);
  check(cuCtxSynchronize());
  check(cuIpcCloseMemHandle(shared));
}

// Another process changes the input between two launches. Recorded, it gets a trace of its own.
void sharesMemory(const Harness& cuda) {
  const CUdeviceptr shared = Harness::allocate(size_t{2} << 20);
  check(cuMemsetD8(shared, 1, size_t{2} << 20));
  const CUdeviceptr data = Harness::upload(1);
  CUipcMemHandle handle{};
  check(cuIpcGetMemHandle(&handle, shared));
  std::ofstream("handle").write(handle.reserved, sizeof handle);
  cuda.mix(data, shared, 1);
  check(cuCtxSynchronize());
  const std::string other = std::filesystem::read_symlink("/proc/self/exe").string() + " writes-to-shared";
  if (std::system(other.c_str()) != 0) std::exit(EXIT_FAILURE);
  cuda.mix(data, shared, 2);
  Harness::print(data);
}

// Only for the stand-in, whose memory the host can reach. Those stores play another process that races the kernels.
void racesOnShared(const Harness& cuda, bool overwritesShared) {
  const CUdeviceptr shared = Harness::allocate(size_t{2} << 20);
  const CUdeviceptr data = Harness::upload(1);
  CUipcMemHandle handle{};
  check(cuIpcGetMemHandle(&handle, shared));
  cuda.mix(shared, data, 1);
  check(cuCtxSynchronize());
  ++*reinterpret_cast<uint32_t*>(data);
  if (overwritesShared) ++*reinterpret_cast<uint32_t*>(shared);
}

CUgreenCtx createGreen(unsigned sms, CUdevResource& from) {
  CUdevResource part{};
  unsigned parts = 1;
  check(cuDevSmResourceSplitByCount(&part, &parts, &from, nullptr, 0, sms));
  CUdevResourceDesc description = nullptr;
  check(cuDevResourceGenerateDesc(&description, &part, 1));
  CUgreenCtx green = nullptr;
  check(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  return green;
}

// One buffer passes from the whole GPU to 16 SMs, to 32 and back, ordered only by events.
void greenStreams(const Harness& cuda) {
  CUdevResource whole{};
  check(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  const std::array greens = {createGreen(16, whole), createGreen(32, whole)};
  const CUdeviceptr data = Harness::upload(1);
  CUstream plain = Harness::createStream();
  cuda.mix(data, data, 1, {.stream = plain});
  CUevent done = Harness::recordEvent(plain);
  uint32_t salt = 2;
  for (CUgreenCtx green : greens) {
    CUstream stream = nullptr;
    check(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    check(cuStreamWaitEvent(stream, done, 0));
    cuda.mix(data, data, salt++, {.stream = stream});
    check(cuGreenCtxRecordEvent(green, done));
  }
  check(cuStreamWaitEvent(plain, done, 0));
  cuda.mix(data, data, salt, {.stream = plain});
  check(cuStreamSynchronize(plain));
  Harness::print(data);
}

// A thread counts in the buffer that a kernel writes to, as a communication library's threads do.
void countsInPinned(const Harness& cuda) {
  constexpr size_t kPinnedBytes = size_t{1} << 20;
  void* pinned = nullptr;
  check(cuMemHostAlloc(&pinned, kPinnedBytes, CU_MEMHOSTALLOC_DEVICEMAP));
  const CUdeviceptr data = Harness::upload(1);
  const std::atomic_ref counter(static_cast<uint64_t*>(pinned)[kPinnedBytes / sizeof(uint64_t) - 1]);
  counter = 0;
  const std::jthread counting([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ++counter;
  });
  while (counter == 0) std::this_thread::yield();
  cuda.mix(reinterpret_cast<CUdeviceptr>(pinned), data, 1);
  check(cuCtxSynchronize());
}

}  // namespace

Scenarios resultScenarios() {
  return {{"atomics", atomics},
          {"chaos", chaos},
          {"counts-in-pinned", countsInPinned},
          {"green-streams", greenStreams},
          {"managed-pool", managedPool},
          {"races-on-shared", [](const Harness& cuda) { racesOnShared(cuda, true); }},
          {"differs-beside-shared", [](const Harness& cuda) { racesOnShared(cuda, false); }},
          {"managed-buffers", [](const Harness& cuda) { managedBuffers(cuda, size_t{64} << 20, true); }},
          {"huge-managed-buffers", [](const Harness& cuda) { managedBuffers(cuda, size_t{5} << 28, false); }},
          {"huge-managed-pool", [](const Harness& cuda) { managedBuffers(cuda, size_t{5} << 28, true); }},
          {"repeats-itself", repeatsItself},
          {"rounds-otherwise", [](const Harness& cuda) { roundsOtherwise(cuda, false); }},
          {"rounds-otherwise-beside-atomics", [](const Harness& cuda) { roundsOtherwise(cuda, true); }},
          {"shares-memory", sharesMemory},
          {"writes-to-host", writesToHost},
          {"writes-to-shared", writesToShared}};
}

}  // namespace gpurr::test
