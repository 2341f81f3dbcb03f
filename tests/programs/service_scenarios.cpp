// Scenarios of what long-running services and their allocators do.

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "driver/qmd_subscription.h"
#include "gpu/qmd.h"
#include "tests/programs/kernels.h"
#include "tests/programs/scenarios.h"

namespace gpurr::test {
namespace {

constexpr size_t kBytes = Harness::kBytes;

// Mapped memory keeps its bytes when it moves to another address.
void virtualMemory(const Harness& cuda) {
  constexpr size_t kPage = 2 << 20;
  const CUdeviceptr data = Harness::upload(1);
  CUdeviceptr range = 0;
  check(cuMemAddressReserve(&range, 4 * kPage, 0, 0, 0));
  const CUmemAllocationProp onDevice{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{onDevice.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (const CUdeviceptr page : {range, range + 2 * kPage}) {
    CUmemGenericAllocationHandle memory = 0;
    check(cuMemCreate(&memory, kPage, &onDevice, 0));
    check(cuMemMap(page, kPage, 0, memory, 0));
    check(cuMemSetAccess(page, kPage, &access, 1));
    check(cuMemRelease(memory));
    check(cuMemsetD8(page, 3, kBytes));
    cuda.mix(page, data, 1);
    cuda.mix(data, page, 2);
    check(cuCtxSynchronize());
    if (page == range) check(cuMemUnmap(page, kPage));
  }
  Harness::print(data);
}

void pool(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  for (uint32_t round = 0; round < 3; ++round) {
    CUdeviceptr scratch = 0;
    check(cuMemAllocAsync(&scratch, 2 * kBytes, nullptr));
    check(cuMemsetD8Async(scratch, 1, kBytes, nullptr));
    cuda.mix(scratch, data, round);
    cuda.mix(data, scratch, round);
    check(cuMemFreeAsync(scratch, nullptr));
  }
  Harness::print(data);
}

// Kernels read and write the host's memory directly, and the host changes it in between with no call.
void shareWithHost(const Harness& cuda, uint32_t* host) {
  const CUdeviceptr data = Harness::upload(1);
  const auto shared = reinterpret_cast<CUdeviceptr>(host);
  for (uint32_t round = 1; round <= 2; ++round) {
    std::ranges::copy(Harness::pattern(round), host);
    cuda.mix(shared, data, round);
    cuda.mix(data, shared, round);
    check(cuCtxSynchronize());
  }
  Harness::print(data);
}

void zeroCopy(const Harness& cuda) { shareWithHost(cuda, Harness::allocatePinned()); }

void managed(const Harness& cuda) {
  CUdeviceptr memory = 0;
  check(cuMemAllocManaged(&memory, kBytes, CU_MEM_ATTACH_GLOBAL));
  shareWithHost(cuda, reinterpret_cast<uint32_t*>(memory));
}

// Two streams are ordered by a value in memory, and then by a callback that the host waits for.
void signals(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  CUstream first = Harness::createStream();
  CUstream second = Harness::createStream();
  const CUdeviceptr flag = Harness::upload(0);
  cuda.mix(data, data, 1, {.stream = first});
  check(cuStreamWriteValue32(first, flag, 7, 0));
  check(cuStreamWaitValue32(second, flag, 6, CU_STREAM_WAIT_VALUE_GEQ));
  cuda.mix(data, flag, 2, {.stream = second});
  check(cuLaunchHostFunc(second, [](void*) {}, nullptr));
  check(cuStreamSynchronize(second));
  Harness::print(data);
}

// Only kernels know this module's global, and a pointer to another's lies in device memory.
void hiddenGlobals(const Harness& cuda) {
  CUmodule module = nullptr;
  check(cuModuleLoad(&module, Harness::ptxPath().c_str()));
  CUfunction stir = nullptr;
  check(cuModuleGetFunction(&stir, module, "stirTable"));
  CUdeviceptr data = Harness::upload(1);
  CUdeviceptr table = 0;
  check(cuLibraryGetGlobal(&table, nullptr, cuda.library(), "table"));
  check(cuMemcpyHtoD(table, Harness::pattern(2).data(), kTableSize * sizeof(uint32_t)));
  const CUdeviceptr sources = Harness::allocate(sizeof table);
  check(cuMemcpyHtoD(sources, &table, sizeof table));
  uint32_t count = kTableSize;
  Gather job{1, reinterpret_cast<const uint32_t* const*>(sources), reinterpret_cast<uint32_t*>(data)};
  for (int round = 0; round < 2; ++round) {
    Harness::launch(stir, {}, {&data});
    Harness::launch(cuda.kernel("gather"), {}, {&count, &job});
  }
  Harness::print(data);
}

void wideRange(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  nvtxRangePushW(L"größe 模型");
  cuda.mix(data, data, 0);
  nvtxRangePop();
}

// Three steps of two launches, with salts from 0 to 5; the second of each is in an inner range.
void ranges(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  for (uint32_t step = 0; step < 3; ++step) {
    nvtxRangePushA("app::step");
    cuda.mix(data, data, 2 * step);
    nvtxRangePushA("inner");
    cuda.mix(data, data, 2 * step + 1);
    nvtxRangePop();
    nvtxRangePop();
  }
  Harness::print(data);
}

// Two threads launch until there is a file called "stop".
void service(const Harness& cuda) {
  const auto serve = [&](CUdeviceptr data) {
    check(cuCtxSetCurrent(cuda.context()));
    for (uint32_t salt = 0; salt < 100'000 && !std::filesystem::exists("stop"); ++salt) {
      cuda.mix(data, data, salt, {.stream = CU_STREAM_PER_THREAD});
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  };
  const std::jthread other(serve, Harness::upload(1));
  std::ofstream("serving").flush();
  serve(Harness::upload(2));
}

// As libsmctrl does: subscribes to the QMD callback, and disables mask bit 9 for the second launch.
void setsMasks(const Harness& cuda) {
  static bool isMasking = false;
  const CUdeviceptr data = Harness::upload(1);
  const auto id = std::bit_cast<CUuuid>(qmd_callback::kTableId);
  const void* found = nullptr;
  check(cuGetExportTable(&found, &id));
  const auto* table = static_cast<const qmd_callback::Table*>(found);
  const auto onQmd = [](void*, int, int, const qmd_callback::Arguments* arguments) {
    const QmdLayout* layout = isMasking ? QmdLayout::ofLive(arguments->qmd) : nullptr;
    if (layout != nullptr) layout->disableTpcs({arguments->qmd, layout->bytes()}, TpcMask().set(9));
  };
  uint32_t handle = 0;
  check(table->subscribe(&handle, onQmd, nullptr));
  check(table->enable(1, handle, qmd_callback::kDomain, qmd_callback::kBeforeUpload));
  cuda.mix(data, data, 1);
  isMasking = true;
  cuda.mix(data, data, 2);
  isMasking = false;
  Harness::print(data);
}

// Prints the nanoseconds that a bare launch takes to issue, in bursts that never fill the driver's queue.
void launchLoop(const Harness& cuda) {
  constexpr int kBurst = 250;
  const char* launches = std::getenv("LAUNCHES");
  const int bursts = launches != nullptr ? std::stoi(launches) / kBurst : 40;
  CUdeviceptr data = Harness::upload(1);
  uint32_t salt = 1;
  uint32_t count = Harness::kCount;
  std::array<void*, 4> arguments = {&data, &data, &salt, &count};
  CUfunction mix = nullptr;
  check(cuKernelGetFunction(&mix, reinterpret_cast<CUkernel>(cuda.kernel("mix"))));
  CUstream stream = Harness::createStream();
  std::chrono::nanoseconds spent{};
  for (int burst = -1; burst < bursts; ++burst) {
    const auto began = std::chrono::steady_clock::now();
    for (int launch = 0; launch < kBurst; ++launch)
      check(cuLaunchKernel(mix, 4, 1, 1, 256, 1, 1, 0, stream, arguments.data(), nullptr));
    if (burst >= 0) spent += std::chrono::steady_clock::now() - began;
    check(cuStreamSynchronize(stream));
  }
  std::printf("%ld\n", spent.count() / bursts / kBurst);
}

// A step of some twenty kernels, a tenth of whose time is `linger`'s.
void step(const Harness& cuda) {
  constexpr size_t kLarge = 64 << 20;
  const CUdeviceptr data = Harness::upload(1);
  CUdeviceptr large = Harness::allocate(kLarge);
  uint32_t count = kLarge / sizeof(uint32_t);
  uint64_t nanoseconds = 40'000;
  for (uint32_t salt = 0; salt < 20; ++salt) {
    Harness::launch(cuda.kernel("mix"), {1056, 256}, {&large, &large, &salt, &count});
    if (salt % 10 == 0) Harness::launch(cuda.kernel("linger"), {132, 256}, {&nanoseconds});
  }
  Harness::print(data);
}

void thirds(const Harness& cuda) {
  CUdeviceptr in = Harness::upload(1);
  CUdeviceptr out = Harness::allocate();
  uint32_t count = Harness::kCount;
  Harness::launch(cuda.kernel("third"), {}, {&out, &in, &count});
  Harness::print(out);
}

void collective(const Harness& cuda) {
  Harness::upload(1);
  Harness::launch(cuda.kernel("ncclDevKernel_pretend"), {264, 1024}, {});
}

void twoContexts(const Harness& cuda) {
  const CUdeviceptr first = Harness::upload(1);
  CUcontext second = nullptr;
#if CUDA_VERSION >= 13000
  check(cuCtxCreate(&second, nullptr, 0, 0));
#else
  check(cuCtxCreate(&second, 0, 0));
#endif
  const CUdeviceptr data = Harness::upload(2);
  cuda.mix(data, data, 1);
  cuda.mix(data, data, 2);
  Harness::print(data);
  check(cuCtxSetCurrent(cuda.context()));
  cuda.mix(first, first, 3);
  Harness::print(first);
}

// The green context is made after the window has opened.
void greenContext(const Harness& cuda) {
  const CUdeviceptr data = Harness::upload(1);
  CUdevResource whole{};
  check(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
  CUdevResourceDesc description = nullptr;
  check(cuDevResourceGenerateDesc(&description, &whole, 1));
  CUgreenCtx green = nullptr;
  check(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  CUdevResource granted{};
  check(cuGreenCtxGetDevResource(green, &granted, CU_DEV_RESOURCE_TYPE_SM));
  std::printf("%u SMs\n", granted.sm.smCount);
  CUstream stream = nullptr;
  check(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
  cuda.mix(data, data, 1, {.stream = stream});
  check(cuStreamSynchronize(stream));
  check(cuStreamDestroy(stream));
  check(cuGreenCtxDestroy(green));
  Harness::print(data);
}

std::string residentMemoryOf(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  std::string word;
  while (status >> word && word != "VmRSS:") continue;
  status >> word;
  return std::to_string(std::stol(word) / 1024) + " MiB";
}

void tenMillionLaunches(const Harness& cuda) {
  CUdeviceptr data = Harness::upload(1);
  uint32_t count = 32;
  CUfunction mix = cuda.kernel("mix");
  for (uint32_t salt = 1; salt <= 10'000'000; ++salt) {
    Harness::launch(mix, {1, 32}, {&data, &data, &salt, &count});
    if (salt != 1'000'000 && salt % 5'000'000 != 0) continue;
    std::printf("after %u launches: the program has %s, gpurr record %s\n", salt, residentMemoryOf(getpid()).c_str(),
                residentMemoryOf(getppid()).c_str());
  }
}

void comesBack(const Harness& cuda) {
  for (int life = 0; life < 2; ++life) {
    CUdeviceptr data = Harness::upload(1);
    Harness::launch(cuda.kernel("mixTable"), {1, kTableSize}, {&data});
    CUcontext context = nullptr;
    check(cuDevicePrimaryCtxRelease(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
  }
}

// The signal comes from inside a copy, as a Ctrl-C mostly does.
void exitsOnAlarm(const Harness& cuda) {
  constexpr size_t kLarge = 32 << 20;
  const CUdeviceptr data = Harness::upload(1);
  cuda.mix(data, data, 1);
  const CUdeviceptr large = Harness::allocate(kLarge);
  std::vector<std::byte> host(kLarge);
  std::signal(SIGALRM, [](int /*signal*/) { std::exit(7); });  // NOLINT(bugprone-signal-handler): as programs do
  ualarm(200'000, 0);
  while (true) check(cuMemcpyDtoH(host.data(), large, kLarge));
}

}  // namespace

Scenarios serviceScenarios() {
  return {{"launch-loop", launchLoop},
          {"step", step},
          {"thirds", thirds},
          {"collective", collective},
          {"comes-back", comesBack},
          {"exits-on-alarm", exitsOnAlarm},
          {"green-context", greenContext},
          {"hidden-globals", hiddenGlobals},
          {"managed", managed},
          {"pool", pool},
          {"ranges", ranges},
          {"wide-range", wideRange},
          {"service", service},
          {"sets-masks", setsMasks},
          {"signals", signals},
          {"ten-million-launches", tenMillionLaunches},
          {"two-contexts", twoContexts},
          {"virtual-memory", virtualMemory},
          {"zero-copy", zeroCopy}};
}

}  // namespace gpurr::test
