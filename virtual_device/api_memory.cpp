// Entry points: allocating, copying and filling memory.

#include "driver/call_arguments.h"
#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

// Freeing waits for the GPU, as on a card.
CUresult release(DeviceAddress start, Space space) {
  return serveInContext([&](Gpu& gpu) {
    require(gpu.memory().spaceOf(start) == space);
    gpu.queues().waitForAll();
    gpu.memory().release(start);
  });
}

CUresult copy(const std::optional<Copy>& copy, CUstream stream, bool isBlocking) {
  if (!copy) return CUDA_ERROR_NOT_SUPPORTED;
  return serveInContext([&](Gpu& gpu) { gpu.copy(*copy, gpu.queueOf(stream), isBlocking); });
}

Copy linear(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return {{{}, DeviceAddress{to}}, {{}, DeviceAddress{from}}, {size}};
}
CUdeviceptr unified(const void* host) { return number(addressOf(host)); }

template <class Element>
CUresult fill(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t height, CUstream stream) {
  return serveInContext(
      [&](Gpu& gpu) { gpu.fill(fillOf(DeviceAddress{to}, pitch, value, width, height), gpu.queueOf(stream)); });
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  return serveInContext([&](Gpu& gpu) { *address = number(gpu.memory().allocate(Space::device, size)); });
}

// The host can reach all of this device's memory.
CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned /*flags*/) { return cuMemAlloc(address, size); }

// Sooner than it has to.
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream /*stream*/) { return cuMemAlloc(address, size); }

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return serveInContext([&](Gpu& gpu) {
    require(gpu.memory().spaceOf(DeviceAddress{address}) == Space::device);
    gpu.queues().submit(gpu.queueOf(stream), [&gpu, address](const Turn& turn) {
      gpu.memory().release(DeviceAddress{address});
      return turn.start;
    });
  });
}

CUresult cuMemHostAlloc(void** memory, size_t size, unsigned /*flags*/) {
  return serveInContext([&](Gpu& gpu) { *memory = hostPointer(gpu.memory().allocate(Space::pinned, size)); });
}

CUresult cuMemAllocHost(void** memory, size_t size) { return cuMemHostAlloc(memory, size, 0); }

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height, unsigned /*elementBytes*/) {
  *pitch = roundUp(width, 512);
  return cuMemAlloc(address, *pitch * height);
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return serveInContext(
      [&](Gpu& gpu) { std::tie(*free, *total) = std::pair(gpu.memory().freeBytes(), gpu.profile().memoryBytes); });
}

CUresult cuMemHostRegister(void* memory, size_t size, unsigned /*flags*/) {
  return serveInContext([&](Gpu& gpu) { gpu.memory().pin({addressOf(memory), size}); });
}

CUresult cuMemFree(CUdeviceptr address) { return release(DeviceAddress{address}, Space::device); }
CUresult cuMemFreeHost(void* memory) { return release(addressOf(memory), Space::pinned); }
CUresult cuMemHostUnregister(void* memory) { return release(addressOf(memory), Space::pinned); }

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned /*flags*/) {
  return serveInContext([&](Gpu& gpu) {
    require(gpu.memory().spaceOf(addressOf(memory)) == Space::pinned);
    *address = unified(memory);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** answers, CUdeviceptr address) {
  return serve([&](Gpu& gpu) {
    constexpr std::array<unsigned, 3> kTypeOfSpace = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST, 0};
    for (unsigned index = 0; index < count; ++index) {
      require(attributes[index] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUDA_ERROR_NOT_SUPPORTED);
      *static_cast<unsigned*>(answers[index]) = kTypeOfSpace[number(gpu.memory().spaceOf(DeviceAddress{address}))];
    }
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t /*alignment*/, CUdeviceptr wish,
                             unsigned long long /*flags*/) {
  return serve([&](Gpu& gpu) { *address = number(gpu.memory().reserve(size, DeviceAddress{wish})); });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return serve([&](Gpu& gpu) { gpu.memory().unreserve({DeviceAddress{address}, size}); });
}

// Memory comes into being when it is mapped, so a handle need only say where it is to be; it cannot be mapped twice.
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size, const CUmemAllocationProp* properties,
                     unsigned long long /*flags*/) {
  return serve([&](Gpu& gpu) {
    require(size <= gpu.profile().memoryBytes, CUDA_ERROR_OUT_OF_MEMORY);
    *handle = properties->location.type;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return handle != 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t /*offset*/, CUmemGenericAllocationHandle handle,
                  unsigned long long /*flags*/) {
  const Space space = handle == CU_MEM_LOCATION_TYPE_DEVICE ? Space::device : Space::pinned;
  return serve([&](Gpu& gpu) { gpu.memory().map(space, {DeviceAddress{address}, size}); });
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* /*access*/, size_t /*count*/) {
  return serve([&](Gpu& gpu) { require(gpu.memory().isReachable({DeviceAddress{address}, size})); });
}

CUresult cuMemUnmap(CUdeviceptr address, size_t /*size*/) {
  return serve([&](Gpu& gpu) { gpu.memory().release(DeviceAddress{address}); });
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) { return copy(linear(to, from, size), nullptr, true); }
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t size) { return cuMemcpy(to, unified(from), size); }
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) { return cuMemcpy(unified(to), from, size); }
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t size) { return cuMemcpy(to, from, size); }
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* description) { return copy(copyOf(*description), nullptr, true); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* description) { return copy(copyOf(*description), nullptr, true); }

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy(linear(to, from, size), stream, false);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return cuMemcpyAsync(to, unified(from), size, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return cuMemcpyAsync(unified(to), from, size, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return cuMemcpyAsync(to, from, size, stream);
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* description, CUstream stream) {
  return copy(copyOf(*description), stream, false);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* description, CUstream stream) {
  return copy(copyOf(*description), stream, false);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}
CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                            CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}
CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) { return fill(to, 0, value, count, 1, nullptr); }
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) { return fill(to, 0, value, count, 1, nullptr); }
