// Entry points: loading code, asking about it and launching it.

#include <utility>

#include "driver/call_arguments.h"
#include "gpu/occupancy.h"
#include "support/file.h"
#include "virtual_device/announced_call.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

// Of a CUmodule or a CUlibrary.
Module& moduleAt(void* handle) {
  require(handle != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return *static_cast<Module*>(handle);
}

const FunctionHandle& handleAt(void* handle) {
  require(handle != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return *static_cast<FunctionHandle*>(handle);
}

template <class Handle>
Function& functionAt(Handle handle) {
  require(handleAt(handle).isKernel == std::is_same_v<Handle, CUkernel>, CUDA_ERROR_INVALID_HANDLE);
  return *handleAt(handle).function;
}

template <class Map>
auto& named(Map& map, const char* name) {
  const auto found = map.find(name);
  require(found != map.end(), CUDA_ERROR_NOT_FOUND);
  return found->second;
}

Module& load(Gpu& gpu, const void* image) {
  try {
    return gpu.code().load(image);
  } catch (const DriverError& error) {
    if (error.result() == CUDA_ERROR_NO_BINARY_FOR_GPU) gpu.configuration().reportLoss(error.what());
    if (error.result() == CUDA_ERROR_INVALID_IMAGE)
      gpu.configuration().warn(format("a module cannot be loaded: {}", error.what()));
    throw;
  }
}

void setAttribute(const Gpu& gpu, Function& function, CUfunction_attribute attribute, int value) {
  const auto which = static_cast<FunctionAttribute>(attribute);
  require(which >= FunctionAttribute::maxDynamicSharedBytes && number(which) < kFunctionAttributeCount);
  require(which != FunctionAttribute::maxDynamicSharedBytes ||
          uint64_t{static_cast<uint32_t>(value)} + function[FunctionAttribute::staticSharedBytes] <=
              gpu.profile()[Attribute::maxSharedBytesPerBlock]);
  function[which] = value;
}

Bytes argumentsFor(const Function& function, void** arguments, void** extra) {
  require(arguments == nullptr || extra == nullptr);
  Bytes packed = argumentBytes(function.parameters, arguments, extra);
  require(packed.size() >= function.argumentBytes());
  return packed;
}

LaunchShape shapeOf(const Function& function, const CUlaunchConfig& config) {
  const auto required = [&](FunctionAttribute which) { return static_cast<uint32_t>(std::max(1, function[which])); };
  LaunchShape shape{
      .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
      .block = {config.blockDimX, config.blockDimY, config.blockDimZ},
      .cluster = {required(FunctionAttribute::requiredClusterX), required(FunctionAttribute::requiredClusterY),
                  required(FunctionAttribute::requiredClusterZ)},
      .registers = required(FunctionAttribute::registers),
      .sharedBytes = config.sharedMemBytes + function[FunctionAttribute::staticSharedBytes],
      .carveoutPercent = function[FunctionAttribute::carveoutPercent]};
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) shape.cluster = loadUnaligned<Dim3>(&attribute.value);
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.cooperative = attribute.value.cooperative != 0;
  }
  return shape;
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serveInContext([&](Gpu& gpu) { *module = reinterpret_cast<CUmodule>(&load(gpu, image)); });
}

// Nothing is compiled, so the options have nothing to steer.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/, CUjit_option* /*options*/,
                            void** /*values*/) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return cuModuleLoadData(module, image); }

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  try {
    return cuModuleLoadData(module, std::string(textOf(File::openToRead(path).readAll())).c_str());
  } catch (const std::exception&) {
    return CUDA_ERROR_FILE_NOT_FOUND;
  }
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* /*jitOptions*/, void** /*jitValues*/,
                           unsigned /*jitCount*/, CUlibraryOption* /*options*/, void** /*values*/, unsigned /*count*/) {
  return serve([&](Gpu& gpu) {
    Module& module = load(gpu, image);
    module.isLibrary = true;
    *library = reinterpret_cast<CUlibrary>(&module);
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return serveInContext([&](Gpu& gpu) {
    gpu.queues().waitForAll();
    gpu.code().unload(moduleAt(module));
  });
}

CUresult cuLibraryUnload(CUlibrary library) { return cuModuleUnload(reinterpret_cast<CUmodule>(library)); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve(
      [&](Gpu&) { *function = reinterpret_cast<CUfunction>(&named(moduleAt(module).functions, name).asFunction); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return serve([&](Gpu&) { *kernel = reinterpret_cast<CUkernel>(&named(moduleAt(library).functions, name).asKernel); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  return serveInContext([&](Gpu&) {
    const AddressRange& global = named(moduleAt(module).globals, name);
    if (address != nullptr) *address = number(global.start);
    if (size != nullptr) *size = global.size;
  });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* size, CUlibrary library, const char* name) {
  return cuModuleGetGlobal(address, size, reinterpret_cast<CUmodule>(library), name);
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return serveInContext([&](Gpu&) { *function = reinterpret_cast<CUfunction>(&functionAt(kernel).asFunction); });
}

extern "C" CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return serve([&](Gpu&) { *library = reinterpret_cast<CUlibrary>(functionAt(kernel).module); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice /*device*/) {
  CUfunction function = nullptr;
  const CUresult result = cuKernelGetFunction(&function, kernel);
  return result == CUDA_SUCCESS ? cuFuncGetAttribute(value, attribute, function) : result;
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return serve([&](Gpu&) { *name = functionAt(kernel).name.c_str(); });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice /*device*/) {
  return serve([&](Gpu& gpu) { setAttribute(gpu, functionAt(kernel), attribute, value); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return serve([&](Gpu&) { *name = functionAt(function).name.c_str(); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return serve([&](Gpu&) { *module = reinterpret_cast<CUmodule>(functionAt(function).module); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
  return serve([&](Gpu&) {
    const std::vector<Parameter>& parameters = functionAt(function).parameters;
    require(index < parameters.size());
    *offset = parameters[index].offset;
    if (size != nullptr) *size = parameters[index].size;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return serve([&](Gpu&) {
    require(static_cast<unsigned>(attribute) < kFunctionAttributeCount);
    *value = functionAt(function).attributes[attribute];
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return serve([&](Gpu& gpu) { setAttribute(gpu, functionAt(function), attribute, value); });
}

// Only a preference, which a card too is free to ignore.
CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config) {
  return serve([&](Gpu&) { require(!functionAt(function).name.empty() && config <= CU_FUNC_CACHE_PREFER_EQUAL); });
}

// Functions are loaded with their module.
CUresult cuFuncLoad(CUfunction function) {
  return serveInContext([&](Gpu&) { functionAt(function); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction handle, int threads, size_t sharedBytes) {
  return serve([&](Gpu& gpu) {
    const Function& function = *handleAt(handle).function;
    require(threads > 0);
    const bool isAllowed = threads <= function[FunctionAttribute::maxThreadsPerBlock] &&
                           std::cmp_less_equal(sharedBytes, function[FunctionAttribute::maxDynamicSharedBytes]);
    const CUlaunchConfig config{1, 1, 1, static_cast<unsigned>(threads), 1, 1, static_cast<unsigned>(sharedBytes)};
    *blocks = isAllowed ? static_cast<int>(occupancyOf(shapeOf(function, config), gpu.profile()).blocksPerSm) : 0;
  });
}

// The largest of the sizes that put the most threads on an SM.
CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* threads, CUfunction function,
                                          CUoccupancyB2DSize sharedBytesFor, size_t sharedBytes, int limit) {
  return serve([&](Gpu& gpu) {
    const auto warp = static_cast<int>(gpu.profile()[Attribute::warpSize]);
    const int most =
        std::min(limit > 0 ? limit : INT32_MAX, (*handleAt(function).function)[FunctionAttribute::maxThreadsPerBlock]);
    *grid = *threads = 0;
    for (int size = most; size > 0; size = roundUp(size, warp) - warp) {
      int blocks = 0;
      cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, size,
                                                  sharedBytesFor != nullptr ? sharedBytesFor(size) : sharedBytes);
      if (blocks * size > *grid * *threads) std::tie(*grid, *threads) = std::pair(blocks, size);
    }
    *grid *= static_cast<int>(gpu.profile().smCount());
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction handle, void** arguments, void** extra) {
  const call_callback::OfLaunchEx parameters{config};
  const AnnouncedCall call(call_callback::kLaunchKernelEx, &parameters);
  return serveInContext([&](Gpu& gpu) {
    Function& function = *handleAt(handle).function;
    KernelNode kernel{&function, shapeOf(function, *config), argumentsFor(function, arguments, extra)};
    for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs))
      kernel.attributes[attribute.id] = attribute.value;
    // Both kinds of event begin with their handle.
    const auto recorder = [&](CUlaunchAttributeID id) {
      CUevent event = kernel.attributes.contains(id) ? kernel.attributes.at(id).programmaticEvent.event : nullptr;
      return [=] { require(event == nullptr || cuEventRecord(event, config->hStream) == CUDA_SUCCESS); };
    };
    const auto recordAfter = recorder(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT);
    recorder(CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)();
    gpu.launch(std::move(kernel), gpu.queueOf(config->hStream));
    recordAfter();
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** arguments,
                        void** extra) {
  const call_callback::OfLaunch parameters{.function = function, .stream = stream};
  const AnnouncedCall call(call_callback::kLaunchKernel, &parameters);
  const CUlaunchConfig config{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

extern "C" CUresult cuLaunchKernel_ptsz(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                                        unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                                        CUstream stream, void** arguments, void** extra) {
  return cuLaunchKernel(function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes,
                        stream != nullptr ? stream : CU_STREAM_PER_THREAD, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                                   unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream,
                                   void** arguments) {
  CUlaunchAttribute cooperative = cooperativeAttribute();
  const CUlaunchConfig config{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes, stream, &cooperative, 1};
  return cuLaunchKernelEx(&config, function, arguments, nullptr);
}
