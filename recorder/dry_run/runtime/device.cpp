// Calls about the one device.
#include <cudaProfiler.h>

#include <array>
#include <cstring>

#include "recorder/dry_run/runtime/runtime.h"

namespace gpurr::dry_run {
namespace {

// cudaDeviceProp lost some members in CUDA 13, so it is filled by offsets. The rest of it is zeros.
struct Property {
  uint16_t offsetIn12 = 0;
  uint16_t offsetIn13 = 0;  // zero if it is gone
  CUdevice_attribute attribute{};
};

constexpr auto kProperties = std::to_array<Property>({
    {296, 296, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
    {304, 304, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
    {308, 308, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
    {312, 312, CU_DEVICE_ATTRIBUTE_MAX_PITCH},
    {320, 320, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {324, 324, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
    {328, 328, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
    {332, 332, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
    {336, 336, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
    {340, 340, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
    {344, 344, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
    {348, 0, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
    {352, 352, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
    {360, 360, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
    {364, 364, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
    {368, 368, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
    {376, 376, CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT},
    {384, 0, CU_DEVICE_ATTRIBUTE_GPU_OVERLAP},
    {388, 384, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
    {396, 388, CU_DEVICE_ATTRIBUTE_INTEGRATED},
    {400, 392, CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY},
    {576, 560, CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS},
    {580, 564, CU_DEVICE_ATTRIBUTE_ECC_ENABLED},
    {600, 584, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
    {604, 588, CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING},
    {608, 0, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
    {612, 592, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
    {616, 596, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    {620, 600, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE},
    {624, 604, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    {628, 608, CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED},
    {632, 612, CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED},
    {636, 616, CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED},
    {640, 624, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    {648, 632, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
    {652, 636, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
    {676, 656, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
    {680, 660, CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED},
    {688, 668, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
    {696, 672, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    {712, 688, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
    {716, 692, CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE},
    {720, 696, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK},
    {728, 704, CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED},
    {744, 720, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
    {772, 748, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH},
});

void describe(char* properties, int device, size_t size, uint16_t Property::* offset) {
  constexpr int kNameBytes = 256;
  constexpr size_t kMemoryOffset = 288;
  std::memset(&required(properties), 0, size);
  check(cuDeviceGetName(properties, kNameBytes, device));
  check(cuDeviceGetUuid_v2(reinterpret_cast<CUuuid*>(properties + kNameBytes), device));
  check(cuDeviceTotalMem(reinterpret_cast<size_t*>(properties + kMemoryOffset), device));
  // An int fills the lower half of a size_t.
  for (const Property& property : kProperties) {
    if (property.*offset != 0)
      check(cuDeviceGetAttribute(reinterpret_cast<int*>(properties + property.*offset), property.attribute, device));
  }
}

unsigned deviceFlags = 0;

}  // namespace

GPURR_RUNTIME cudaError_t cudaGetDeviceProperties(char* properties, int device) {
  return serve([&] { describe(properties, device, 1008, &Property::offsetIn13); });
}

GPURR_RUNTIME cudaError_t cudaGetDeviceProperties_v2(char* properties, int device) {
  return serve([&] { describe(properties, device, 1032, &Property::offsetIn12); });
}

GPURR_RUNTIME cudaError_t cudaDeviceGetAttribute(int* value, CUdevice_attribute attribute, int device) {
  return serve([&] { return cuDeviceGetAttribute(&required(value), attribute, device); });
}

GPURR_RUNTIME cudaError_t cudaGetDeviceCount(int* count) {
  return serve([&] { return cuDeviceGetCount(&required(count)); });
}
GPURR_RUNTIME cudaError_t cudaGetDevice(int* device) {
  return serve([&] { return cuCtxGetDevice(&required(device)); });
}
GPURR_RUNTIME cudaError_t cudaSetDevice(int device) {
  return serve([&] { useDevice(device); });
}
GPURR_RUNTIME cudaError_t cudaInitDevice(int device) { return cudaSetDevice(device); }

// They say how the host waits, and it never has to.
GPURR_RUNTIME cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return serve([&] {
    require((flags & ~cudaDeviceMask) == 0);
    deviceFlags = flags;
  });
}

GPURR_RUNTIME cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return serve([&] { required(flags) = deviceFlags | cudaDeviceMapHost; });
}
GPURR_RUNTIME cudaError_t cudaDriverGetVersion(int* version) {
  return serve([&] { return cuDriverGetVersion(&required(version)); });
}
GPURR_RUNTIME cudaError_t cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }
GPURR_RUNTIME cudaError_t cudaDeviceSetLimit(CUlimit limit, size_t value) {
  return serve([&] { return cuCtxSetLimit(limit, value); });
}
GPURR_RUNTIME cudaError_t cudaDeviceSynchronize() {
  return serve([] { return cuCtxSynchronize(); });
}
GPURR_RUNTIME cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
GPURR_RUNTIME cudaError_t cudaDeviceReset() { return serve(resetContext); }
GPURR_RUNTIME cudaError_t cudaProfilerStart() {
  return serve([] { return cuProfilerStart(); });
}
GPURR_RUNTIME cudaError_t cudaProfilerStop() {
  return serve([] { return cuProfilerStop(); });
}

}  // namespace gpurr::dry_run
