// Scenarios that a careless recorder would hang, slow down or cut short. Those that wait are only for the stand-in.

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

// Launch 1 is issued while a stream waits for a value, which is written after it. Launch 2 comes once all is done.
void waitsForValue(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  const CUdeviceptr flag = Harness::upload(0);
  CUstream waiting = Harness::createStream();
  CUstream writing = Harness::createStream();
  cuda.mix(data, data, 0, {.stream = writing});
  check(cuCtxSynchronize());
  check(cuStreamWaitValue32(waiting, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  cuda.mix(data, data, 1, {.stream = writing});
  check(cuStreamWriteValue32(writing, flag, 1, 0));
  check(cuCtxSynchronize());
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  cuda.mix(data, data, 2);
  Harness::print(data);
}

// The flag is cleared after the first write, so it is the second write that ends the wait.
void waitsForSecondWrite(const Harness& cuda) {
  const CUdeviceptr flag = Harness::upload(0);
  CUstream waiting = Harness::createStream();
  CUstream writing = Harness::createStream();
  cuda.mix(flag, flag, 1, {.stream = writing});
  check(cuStreamWriteValue32(writing, flag, 1, 0));
  check(cuMemsetD32Async(flag, 0, 1, writing));
  check(cuCtxSynchronize());
  check(cuStreamWaitValue32(waiting, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  check(cuStreamWriteValue32(writing, flag, 1, 0));
  check(cuCtxSynchronize());
}

// A stream-ordered free follows a wait that only later work ends.
void freesBehindWait(const Harness& cuda) {
  const CUdeviceptr flag = Harness::upload(0);
  CUstream waiting = Harness::createStream();
  CUdeviceptr scratch = 0;
  check(cuMemAllocAsync(&scratch, Harness::kBytes, waiting));
  check(cuStreamWaitValue32(waiting, flag, 1, CU_STREAM_WAIT_VALUE_EQ));
  check(cuMemFreeAsync(scratch, waiting));
  check(cuStreamWriteValue32(Harness::createStream(), flag, 1, 0));
  check(cuCtxSynchronize());
  cuda.mix(flag, flag, 1);
  Harness::print(flag);
}

// At every moment, some thread is inside a call.
void busyThreads(const Harness& cuda) {
  // Too little to be copied ahead, which would queue behind these threads for the stand-in's one lock.
  constexpr size_t kLarge = size_t{12} << 20;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      check(cuCtxSetCurrent(cuda.context()));
      const CUdeviceptr buffer = Harness::allocate(kLarge);
      std::vector<std::byte> host(kLarge);
      while (std::chrono::steady_clock::now() < end) check(cuMemcpyDtoH(host.data(), buffer, kLarge));
    });
  }
}

void streamPerRequest(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  for (uint32_t salt = 0; salt < 100'000; ++salt) {
    CUstream stream = Harness::createStream(CU_STREAM_DEFAULT);
    uint64_t nanoseconds = 0;
    Harness::launch(cuda.kernel("linger"), {1, 1, 0, stream}, {&nanoseconds});
    check(cuStreamSynchronize(stream));
    check(cuStreamDestroy(stream));
  }
  Harness::print(data);
}

// Two handlers were registered before the window opened, and so run after the recorder's.
void worksAtExit(const Harness& cuda) {
  static const Harness kept = cuda;
  static CUdeviceptr data = 0;
  std::atexit([] {
    kept.mix(data, Harness::upload(2), 3);
    Harness::print(data);
  });
  std::atexit([] { kept.mix(data, data, 2); });
  data = Harness::upload(1);
  cuda.mix(data, data, 1);
}

// A pool of threads is drained by an exit handler.
void threadWorksAtExit(const Harness& cuda) {
  static const Harness kept = cuda;
  static CUdeviceptr data = 0;
  std::atexit([] {
    std::thread([] {
      check(cuCtxSetCurrent(kept.context()));
      kept.mix(data, data, 2);
    }).join();
  });
  data = Harness::upload(1);
  cuda.mix(data, data, 1);
}

}  // namespace

Scenarios harmScenarios() {
  return {{"busy-threads", busyThreads},
          {"frees-behind-wait", freesBehindWait},
          {"stream-per-request", streamPerRequest},
          {"thread-works-at-exit", threadWorksAtExit},
          {"waits-for-second-write", waitsForSecondWrite},
          {"waits-for-value", waitsForValue},
          {"works-at-exit", worksAtExit}};
}

}  // namespace gpurr::test
