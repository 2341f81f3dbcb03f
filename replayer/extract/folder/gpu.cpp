// Runs the launch of launch.cpp with the CUDA driver API, checks its results, and times it.
// Usage: launch [REPETITIONS [CODE]]

#include <cuda.h>
#include <unistd.h>

#include "reproducer.h"

namespace reproducer {
namespace {

constexpr uint64_t kPage = 2 << 20;
constexpr uint64_t kReservationAlignment = 32 << 20;  // the driver grants a requested address only at this
constexpr int kMostStarts = 5;

std::string nameOf(CUresult result) {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  return name != nullptr ? name : std::to_string(result);
}

void require(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) giveUp(std::string(call) + " gave " + nameOf(result));
}
#define CUDA(call) require(call, #call)

template <class Description>
Description from(const Words& words) {
  Description description{};
  std::copy_n(reinterpret_cast<const char*>(words.data()), std::min(sizeof description, 8 * words.size()),
              reinterpret_cast<char*>(&description));
  return description;
}

// The starts and ends of aligned ranges that cover the buffers, which ascend.
std::vector<std::array<uint64_t, 2>> covering(const Launch& launch, uint64_t alignment, uint64_t slack) {
  std::vector<std::array<uint64_t, 2>> ranges;
  for (const Buffer& buffer : launch.buffers) {
    if (buffer.kind != Buffer::memory) continue;
    const uint64_t start = buffer.address / alignment * alignment;
    if (ranges.empty() || start > ranges.back()[1] + slack) ranges.push_back({start, 0});
    ranges.back()[1] = (buffer.address + buffer.size + alignment - 1) / alignment * alignment;
  }
  return ranges;
}

// Pointers hide in structs and in memory, so the memory must return to its addresses. False if those are taken.
bool mapMemory(const Launch& launch) {
  for (const auto& [start, end] : covering(launch, kReservationAlignment, 8 * kReservationAlignment)) {
    CUdeviceptr granted = 0;
    CUDA(cuMemAddressReserve(&granted, end - start, 0, start, 0));
    if (granted != start) return false;
  }
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (const auto& [start, end] : covering(launch, kPage, 0)) {
    CUmemGenericAllocationHandle memory = 0;
    CUDA(cuMemCreate(&memory, end - start, &properties, 0));
    CUDA(cuMemMap(start, end - start, 0, memory, 0));
    CUDA(cuMemSetAccess(start, end - start, &access, 1));
    CUDA(cuMemsetD8(start, 0, end - start));
  }
  return true;
}

// A new process is laid out differently.
[[noreturn]] void startAgain(char** argv) {
  const char* earlier = std::getenv("LAUNCH_STARTS");
  const long starts = earlier != nullptr ? std::strtol(earlier, nullptr, 10) : 1;
  setenv("LAUNCH_STARTS", std::to_string(starts + 1).c_str(), 1);
  if (starts < kMostStarts) execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), argv);
  giveUp("the program's addresses are not free in this process");
}

// The loader may have put the address of a function or a string into a global, and those have moved too.
void learnLoadersPointers(const Launch& launch, const Input& input, Moves& moves) {
  const Bytes recorded = readFile(input.file);
  Bytes loaded(recorded.size());
  CUDA(cuMemcpyDtoH(loaded.data(), moves(input.address), loaded.size()));
  const auto couldBeAddress = [](uint64_t word) { return word >> 32 != 0 && word >> 48 == 0; };
  for (size_t at = 0; at + 8 <= loaded.size(); at += 8) {
    const uint64_t then = wordOf(&recorded[at], 8);
    const uint64_t now = wordOf(&loaded[at], 8);
    const auto holds = [&](const Buffer& buffer) { return then - buffer.address < buffer.size; };
    if (then != now && couldBeAddress(then) && couldBeAddress(now) &&
        std::none_of(launch.buffers.begin(), launch.buffers.end(), holds))
      moves.add(then, 1, now);
  }
}

// The driver chooses where globals are.
Moves placeGlobals(const Launch& launch, CUmodule module) {
  Moves moves;
  for (const Buffer& buffer : launch.buffers) {
    if (buffer.kind == Buffer::memory) continue;
    CUdeviceptr address = 0;
    size_t size = buffer.size;
    if (buffer.kind == Buffer::otherModulesGlobal) {
      CUDA(cuMemAlloc(&address, size));
    } else if (cuModuleGetGlobal(&address, &size, module, buffer.symbol) != CUDA_SUCCESS || size != buffer.size) {
      // Other code may do without it.
      std::printf("the code has no global %s of %lu bytes\n", buffer.symbol, buffer.size);
      CUDA(cuMemAlloc(&address, buffer.size));
      CUDA(cuMemsetD8(address, 0, buffer.size));
    }
    moves.add(buffer.address, buffer.size, address);
    for (const Input& input : launch.inputs) {
      if (buffer.kind == Buffer::global && input.address == buffer.address) learnLoadersPointers(launch, input, moves);
    }
  }
  return moves;
}

// The driver counts handles up, so spare objects fill the gaps between the program's.
void createTextures(const Launch& launch) {
  CUtexObject handle = 0;
  for (const Texture& texture : launch.textures) {
    const auto resource = from<CUDA_RESOURCE_DESC>(texture.resource);
    const auto sampling = from<CUDA_TEXTURE_DESC>(texture.sampling);
    const auto view = from<CUDA_RESOURCE_VIEW_DESC>(texture.view);
    while (handle < texture.handle)
      CUDA(cuTexObjectCreate(&handle, &resource, &sampling, texture.view.empty() ? nullptr : &view));
    if (handle != texture.handle) giveUp("the driver does not give a texture object its handle");
  }
}

CUfunction findKernel(const Launch& launch, CUmodule module) {
  CUfunction kernel = nullptr;
  CUDA(cuModuleGetFunction(&kernel, module, launch.kernel));
  for (const Setting& setting : launch.functionAttributes) {
    // A value that was compiled in cannot be set, even to itself.
    const auto attribute = static_cast<CUfunction_attribute>(setting.id);
    int present = 0;
    if (cuFuncGetAttribute(&present, attribute, kernel) == CUDA_SUCCESS && present != from<int>(setting.value))
      CUDA(cuFuncSetAttribute(kernel, attribute, from<int>(setting.value)));
  }
  return kernel;
}

void upload(const Input& input, const Moves& moves) {
  const Bytes bytes = moves.patched(readFile(input.file));
  CUDA(cuMemcpyHtoD(moves(input.address), bytes.data(), bytes.size()));
}

// Returns the microseconds between two events around it.
float launchOnce(const Launch& launch, CUfunction kernel, const Moves& moves) {
  std::vector<CUlaunchAttribute> attributes(launch.launchAttributes.size());
  for (size_t index = 0; index < attributes.size(); ++index) {
    attributes[index].id = static_cast<CUlaunchAttributeID>(launch.launchAttributes[index].id);
    attributes[index].value = from<CUlaunchAttributeValue>(launch.launchAttributes[index].value);
  }
  const CUlaunchConfig config{launch.grid[0],
                              launch.grid[1],
                              launch.grid[2],
                              launch.block[0],
                              launch.block[1],
                              launch.block[2],
                              launch.dynamicSharedBytes,
                              nullptr,
                              attributes.data(),
                              static_cast<unsigned>(attributes.size())};
  Bytes arguments = packArguments(launch, moves);
  size_t size = arguments.size();
  std::array<void*, 5> packed = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                 CU_LAUNCH_PARAM_END};

  std::array<CUevent, 2> events{};
  for (CUevent& event : events) CUDA(cuEventCreate(&event, CU_EVENT_DEFAULT));
  CUDA(cuCtxSynchronize());
  CUDA(cuEventRecord(events[0], nullptr));
  CUresult result = cuLaunchKernelEx(&config, kernel, nullptr, size > 0 ? packed.data() : nullptr);
  if (result == CUDA_SUCCESS) result = cuEventRecord(events[1], nullptr);
  if (result == CUDA_SUCCESS) result = cuCtxSynchronize();
  if (result != CUDA_SUCCESS) {
    if (launch.fault != nullptr) std::printf("when it was extracted, %s\n", launch.fault);
    std::printf("FAILED: the launch gave %s\n", nameOf(result).c_str());
    std::exit(failed);
  }
  float milliseconds = 0;
  CUDA(cuEventElapsedTime(&milliseconds, events[0], events[1]));
  for (CUevent event : events) CUDA(cuEventDestroy(event));
  return 1000 * milliseconds;
}

// Each repetition starts from the inputs again.
void time(const Launch& launch, CUfunction kernel, const Moves& moves, size_t repetitions) {
  std::vector<float> times;
  while (times.size() < repetitions) {
    for (const Input& input : launch.inputs) {
      const uint64_t size = std::filesystem::file_size(ownFolder() / input.file);
      const auto isInside = [&](const Result& result) { return result.address - input.address < size; };
      if (std::any_of(launch.results.begin(), launch.results.end(), isInside)) upload(input, moves);
    }
    times.push_back(launchOnce(launch, kernel, moves));
  }
  std::sort(times.begin(), times.end());
  std::printf("time: median %.1f us, least %.1f us, of %zu launches\n", times[times.size() / 2], times.front(),
              times.size());
}

ExitStatus run(int argc, char** argv) {
  const Launch launch = describeLaunch();
  char* end = nullptr;
  const long repetitions = argc > 1 ? std::strtol(argv[1], &end, 10) : 0;
  if (argc > 3 || repetitions < 0 || (end != nullptr && *end != 0)) giveUp("usage: launch [REPETITIONS [CODE]]");

  CUdevice device = 0;
  CUcontext context = nullptr;
  CUDA(cuInit(0));
  CUDA(cuDeviceGet(&device, 0));
  CUDA(cuDevicePrimaryCtxRetain(&context, device));
  CUDA(cuCtxSetCurrent(context));
  if (!mapMemory(launch)) startAgain(argv);
  for (const Setting& limit : launch.limits)
    CUDA(cuCtxSetLimit(static_cast<CUlimit>(limit.id), from<size_t>(limit.value)));

  Bytes code = readFile(argc > 2 ? argv[2] : launch.code);
  code.push_back(0);
  CUmodule module = nullptr;
  CUDA(cuModuleLoadData(&module, code.data()));
  CUfunction kernel = findKernel(launch, module);
  const Moves moves = placeGlobals(launch, module);
  createTextures(launch);
  for (const Input& input : launch.inputs) upload(input, moves);

  launchOnce(launch, kernel, moves);
  const ExitStatus status = check(launch, moves, [&](const Input& input, Bytes& bytes) {
    CUDA(cuMemcpyDtoH(bytes.data(), moves(input.address), bytes.size()));
  });
  if (status != failed && repetitions > 0) time(launch, kernel, moves, repetitions);
  return status;
}

}  // namespace
}  // namespace reproducer

int main(int argc, char** argv) { return reproducer::run(argc, argv); }
