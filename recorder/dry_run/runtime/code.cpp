// What nvcc's host code registers, and launching it. A fat binary is loaded when it is first used.
#include <array>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "recorder/dry_run/runtime/runtime.h"

namespace gpurr::dry_run {
namespace {

// Its address is the program's handle.
struct FatBinary {
  const void* image = nullptr;
  CUlibrary library = nullptr;
  std::vector<std::pair<void**, const char*>> managedVariables;

  CUlibrary loaded() {
    if (library == nullptr) check(cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
    return library;
  }
};

// A kernel or a variable.
struct Symbol {
  FatBinary* binary = nullptr;
  const char* name = nullptr;
  CUfunction function = nullptr;
};

struct Registry {
  std::mutex mutex;
  std::map<const void*, Symbol> kernels;  // both by their stand-ins on the host
  std::map<const void*, Symbol> variables;
};

// Used before main and after it.
Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

CUfunction functionOf(const void* kernel) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().kernels.find(kernel);
  require(found != registry().kernels.end(), cudaErrorInvalidDeviceFunction);
  auto& [binary, name, function] = found->second;
  if (function != nullptr) return function;
  CUkernel loaded = nullptr;
  check(cuLibraryGetKernel(&loaded, binary->loaded(), name));
  check(cuKernelGetFunction(&function, loaded));
  return function;
}

// Launches nest where one's arguments make another. This has no destructor, since exit handlers launch too.
thread_local std::array<cudaLaunchConfig_t, 16> pushedConfigurations;
thread_local size_t pushedCount = 0;

CUresult launch(const cudaLaunchConfig_t& asked, const void* kernel, void** arguments) {
  const CUlaunchConfig config{asked.gridDim.x,
                              asked.gridDim.y,
                              asked.gridDim.z,
                              asked.blockDim.x,
                              asked.blockDim.y,
                              asked.blockDim.z,
                              static_cast<unsigned>(asked.dynamicSmemBytes),
                              resolved(asked.stream),
                              reinterpret_cast<CUlaunchAttribute*>(asked.attrs),
                              asked.numAttrs};
  require(asked.dynamicSmemBytes == config.sharedMemBytes);
  return cuLaunchKernelEx(&config, functionOf(kernel), arguments, nullptr);
}

}  // namespace

CUdeviceptr addressOfSymbol(const void* symbol, size_t& size) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().variables.find(symbol);
  require(found != registry().variables.end(), cudaErrorInvalidSymbol);
  CUdeviceptr address = 0;
  check(cuLibraryGetGlobal(&address, &size, found->second.binary->loaded(), found->second.name));
  return address;
}

GPURR_RUNTIME FatBinary* __cudaRegisterFatBinary(const void* image) { return new FatBinary{image}; }

GPURR_RUNTIME void __cudaRegisterFunction(FatBinary* binary, const void* host, char* /*unused*/, const char* name) {
  const std::scoped_lock lock(registry().mutex);
  registry().kernels.try_emplace(host, Symbol{binary, name});
}

GPURR_RUNTIME void __cudaRegisterVar(FatBinary* binary, const void* host, char* /*unused*/, const char* name) {
  const std::scoped_lock lock(registry().mutex);
  registry().variables.try_emplace(host, Symbol{binary, name});
}

GPURR_RUNTIME void __cudaRegisterManagedVar(FatBinary* binary, void** pointer, char* /*unused*/, const char* name) {
  binary->managedVariables.emplace_back(pointer, name);
}

// Each registration has done its work already.
GPURR_RUNTIME void __cudaRegisterFatBinaryEnd(FatBinary* /*binary*/) {}

// Before the host first touches a managed variable.
GPURR_RUNTIME char __cudaInitModule(FatBinary* binary) {
  const auto locateVariables = [&] {
    const std::scoped_lock lock(registry().mutex);
    for (const auto& [pointer, name] : binary->managedVariables)
      check(cuLibraryGetGlobal(reinterpret_cast<CUdeviceptr*>(pointer), nullptr, binary->loaded(), name));
  };
  return serve(locateVariables) == cudaSuccess ? 1 : 0;
}

// The driver keeps its copy of the code: this is mostly called while the process exits.
GPURR_RUNTIME void __cudaUnregisterFatBinary(FatBinary* binary) {
  const std::scoped_lock lock(registry().mutex);
  for (auto* symbols : {&registry().kernels, &registry().variables}) {
    std::erase_if(*symbols, [&](const auto& entry) { return entry.second.binary == binary; });
  }
  delete binary;
}

GPURR_RUNTIME unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes, CUstream stream) {
  return serve([&] {
    require(pushedCount < pushedConfigurations.size(), cudaErrorNotSupported);
    pushedConfigurations[pushedCount++] = {grid, block, sharedBytes, stream};
  });
}

GPURR_RUNTIME cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes, CUstream* stream) {
  return serve([&] {
    require(pushedCount > 0, cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t& pushed = pushedConfigurations[--pushedCount];
    std::tie(*grid, *block, *sharedBytes, *stream) =
        std::tie(pushed.gridDim, pushed.blockDim, pushed.dynamicSmemBytes, pushed.stream);
  });
}

// The kernel's stand-in on the host serves as its handle.
GPURR_RUNTIME cudaError_t __cudaGetKernel(const void** handle, const void* kernel) {
  return serve([&] { required(handle) = kernel; });
}

GPURR_RUNTIME cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return serve([&] { return launch(required(config), kernel, arguments); });
}

GPURR_RUNTIME cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                           size_t sharedBytes, CUstream stream) {
  return serve([&] { return launch({grid, block, sharedBytes, stream}, kernel, arguments); });
}

GPURR_RUNTIME cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                             size_t sharedBytes, CUstream stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, sharedBytes, stream);
}

GPURR_RUNTIME cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                                      size_t sharedBytes, CUstream stream) {
  cudaLaunchAttribute cooperative{cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  return serve([&] { return launch({grid, block, sharedBytes, stream, &cooperative, 1}, kernel, arguments); });
}

GPURR_RUNTIME cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return serve([&] {
    const auto get = [function = functionOf(kernel)](CUfunction_attribute which) {
      int value = 0;
      check(cuFuncGetAttribute(&value, which, function));
      return value;
    };
    required(attributes) = {static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)),
                            static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)),
                            static_cast<size_t>(get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)),
                            get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                            get(CU_FUNC_ATTRIBUTE_NUM_REGS),
                            get(CU_FUNC_ATTRIBUTE_PTX_VERSION),
                            get(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
                            get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA),
                            get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
                            get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
                            get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
                            get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                            get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                            get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
                            get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE),
                            get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)};
  });
}

GPURR_RUNTIME cudaError_t cudaFuncSetAttribute(const void* kernel, CUfunction_attribute attribute, int value) {
  return serve([&] { return cuFuncSetAttribute(functionOf(kernel), attribute, value); });
}

GPURR_RUNTIME cudaError_t cudaFuncSetCacheConfig(const void* kernel, CUfunc_cache config) {
  return serve([&] { return cuFuncSetCacheConfig(functionOf(kernel), config); });
}

// The toolkit's headers build the other occupancy calls on this one, whose flags concern only old GPUs.
GPURR_RUNTIME cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                                 int threads, size_t sharedBytes) {
  return serve([&] {
    return cuOccupancyMaxActiveBlocksPerMultiprocessor(&required(blocks), functionOf(kernel), threads, sharedBytes);
  });
}

GPURR_RUNTIME cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                                        size_t sharedBytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, sharedBytes);
}

}  // namespace gpurr::dry_run
