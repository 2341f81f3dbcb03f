// Allocating, copying and filling.
#include <cstdint>

#include "recorder/dry_run/runtime/runtime.h"

namespace gpurr::dry_run {
namespace {

CUdeviceptr unified(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
CUdeviceptr* asAddress(void** pointer) { return reinterpret_cast<CUdeviceptr*>(&required(pointer)); }

// The runtime gives null for no bytes, where the driver refuses.
template <class Allocate>
CUresult allocate(void** pointer, size_t size, const Allocate& allocateSome) {
  required(pointer) = nullptr;
  return size == 0 ? CUDA_SUCCESS : allocateSome();
}

void requireKnown(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

// The addresses say which way a copy goes.
enum class Mode : uint8_t { blocking, async };

void copy(CUdeviceptr to, CUdeviceptr from, size_t size, cudaMemcpyKind kind, Mode mode, CUstream stream = nullptr) {
  requireKnown(kind);
  if (mode == Mode::blocking && !usesPerThreadStream) return check(cuMemcpy(to, from, size));
  check(cuMemcpyAsync(to, from, size, resolved(stream)));
  if (mode == Mode::blocking) check(cuStreamSynchronize(resolved()));
}

void copy(const cudaMemcpy3DParms& asked, Mode mode, CUstream stream = nullptr) {
  requireKnown(asked.kind);
  require(asked.srcArray == nullptr && asked.dstArray == nullptr, cudaErrorNotSupported);
  require(asked.extent.width <= asked.srcPtr.pitch && asked.extent.width <= asked.dstPtr.pitch,
          cudaErrorInvalidPitchValue);
  const CUDA_MEMCPY3D description{.srcXInBytes = asked.srcPos.x,
                                  .srcY = asked.srcPos.y,
                                  .srcZ = asked.srcPos.z,
                                  .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                                  .srcDevice = unified(asked.srcPtr.ptr),
                                  .srcPitch = asked.srcPtr.pitch,
                                  .srcHeight = asked.srcPtr.ysize,
                                  .dstXInBytes = asked.dstPos.x,
                                  .dstY = asked.dstPos.y,
                                  .dstZ = asked.dstPos.z,
                                  .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                  .dstDevice = unified(asked.dstPtr.ptr),
                                  .dstPitch = asked.dstPtr.pitch,
                                  .dstHeight = asked.dstPtr.ysize,
                                  .WidthInBytes = asked.extent.width,
                                  .Height = asked.extent.height,
                                  .Depth = asked.extent.depth};
  if (mode == Mode::blocking && !usesPerThreadStream) return check(cuMemcpy3D(&description));
  check(cuMemcpy3DAsync(&description, resolved(stream)));
  if (mode == Mode::blocking) check(cuStreamSynchronize(resolved()));
}

cudaMemcpy3DParms flat(void* to, size_t toPitch, void* from, size_t fromPitch, size_t width, size_t height,
                       cudaMemcpyKind kind) {
  return {.srcPtr = {from, fromPitch, width, height},
          .dstPtr = {to, toPitch, width, height},
          .extent = {width, height, 1},
          .kind = kind};
}

CUdeviceptr within(const void* symbol, size_t offset, size_t bytes) {
  size_t size = 0;
  const CUdeviceptr start = addressOfSymbol(symbol, size);
  require(offset <= size && bytes <= size - offset);
  return start + offset;
}

}  // namespace

GPURR_RUNTIME cudaError_t cudaMalloc(void** pointer, size_t size) {
  return serve([&] { return allocate(pointer, size, [&] { return cuMemAlloc(asAddress(pointer), size); }); });
}

GPURR_RUNTIME cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return serve(
      [&] { return allocate(pointer, size, [&] { return cuMemAllocManaged(asAddress(pointer), size, flags); }); });
}

GPURR_RUNTIME cudaError_t cudaMallocAsync(void** pointer, size_t size, CUstream stream) {
  return serve([&] {
    return allocate(pointer, size, [&] { return cuMemAllocAsync(asAddress(pointer), size, resolved(stream)); });
  });
}

GPURR_RUNTIME cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return serve([&] { return allocate(pointer, size, [&] { return cuMemHostAlloc(pointer, size, flags); }); });
}

GPURR_RUNTIME cudaError_t cudaMallocHost(void** pointer, size_t size) { return cudaHostAlloc(pointer, size, 0); }

GPURR_RUNTIME cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return serve([&] { return cuMemAllocPitch(asAddress(pointer), &required(pitch), width, height, sizeof(float)); });
}

GPURR_RUNTIME cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  return serve([&] {
    required(memory) = {nullptr, 0, extent.width, extent.height};
    return cuMemAllocPitch(asAddress(&memory->ptr), &memory->pitch, extent.width, extent.height * extent.depth,
                           sizeof(float));
  });
}

GPURR_RUNTIME cudaError_t cudaFree(void* pointer) {
  return serve([&] { return pointer != nullptr ? cuMemFree(unified(pointer)) : CUDA_SUCCESS; });
}
GPURR_RUNTIME cudaError_t cudaFreeHost(void* pointer) {
  return serve([&] { return pointer != nullptr ? cuMemFreeHost(pointer) : CUDA_SUCCESS; });
}

GPURR_RUNTIME cudaError_t cudaFreeAsync(void* pointer, CUstream stream) {
  return serve([&] { return pointer != nullptr ? cuMemFreeAsync(unified(pointer), resolved(stream)) : CUDA_SUCCESS; });
}

GPURR_RUNTIME cudaError_t cudaHostRegister(void* memory, size_t size, unsigned flags) {
  return serve([&] { return cuMemHostRegister(memory, size, flags); });
}
GPURR_RUNTIME cudaError_t cudaHostUnregister(void* memory) {
  return serve([&] { return cuMemHostUnregister(memory); });
}

GPURR_RUNTIME cudaError_t cudaHostGetDevicePointer(void** pointer, void* memory, unsigned flags) {
  return serve([&] { return cuMemHostGetDevicePointer(asAddress(pointer), memory, flags); });
}

GPURR_RUNTIME cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return serve([&] { return cuMemGetInfo(&required(free), &required(total)); });
}

GPURR_RUNTIME cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, void* pointer) {
  return serve([&] {
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    void* type = &required(attributes).type;
    check(cuPointerGetAttributes(1, &asked, &type, unified(pointer)));
    const bool isRegistered = attributes->type != cudaMemoryTypeUnregistered;
    attributes->device = isRegistered ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = isRegistered ? pointer : nullptr;
    attributes->hostPointer = attributes->type != cudaMemoryTypeDevice ? pointer : nullptr;
  });
}

// Hints, about memory that has only one place to be.
GPURR_RUNTIME cudaError_t cudaMemPrefetchAsync(void* pointer) {
  return serve([&] { require(pointer != nullptr); });
}
GPURR_RUNTIME cudaError_t cudaMemAdvise(void* pointer) { return cudaMemPrefetchAsync(pointer); }

GPURR_RUNTIME cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return serve([&] { copy(unified(to), unified(from), size, kind, Mode::blocking); });
}

GPURR_RUNTIME cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                          CUstream stream) {
  return serve([&] { copy(unified(to), unified(from), size, kind, Mode::async, stream); });
}

GPURR_RUNTIME cudaError_t cudaMemcpy2D(void* to, size_t toPitch, void* from, size_t fromPitch, size_t width,
                                       size_t height, cudaMemcpyKind kind) {
  return serve([&] { copy(flat(to, toPitch, from, fromPitch, width, height, kind), Mode::blocking); });
}

GPURR_RUNTIME cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, void* from, size_t fromPitch, size_t width,
                                            size_t height, cudaMemcpyKind kind, CUstream stream) {
  return serve([&] { copy(flat(to, toPitch, from, fromPitch, width, height, kind), Mode::async, stream); });
}

GPURR_RUNTIME cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* asked) {
  return serve([&] { copy(required(asked), Mode::blocking); });
}

GPURR_RUNTIME cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* asked, CUstream stream) {
  return serve([&] { copy(required(asked), Mode::async, stream); });
}

GPURR_RUNTIME cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                                             cudaMemcpyKind kind) {
  return serve([&] { copy(within(symbol, offset, size), unified(from), size, kind, Mode::blocking); });
}

GPURR_RUNTIME cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                               cudaMemcpyKind kind) {
  return serve([&] { copy(unified(to), within(symbol, offset, size), size, kind, Mode::blocking); });
}

GPURR_RUNTIME cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                                  cudaMemcpyKind kind, CUstream stream) {
  return serve([&] { copy(within(symbol, offset, size), unified(from), size, kind, Mode::async, stream); });
}

GPURR_RUNTIME cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                                    cudaMemcpyKind kind, CUstream stream) {
  return serve([&] { copy(unified(to), within(symbol, offset, size), size, kind, Mode::async, stream); });
}

GPURR_RUNTIME cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return serve([&] { *asAddress(pointer) = within(symbol, 0, 0); });
}
GPURR_RUNTIME cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return serve([&] { addressOfSymbol(symbol, required(size)); });
}

GPURR_RUNTIME cudaError_t cudaMemsetAsync(void* to, int value, size_t size, CUstream stream) {
  return serve([&] { return cuMemsetD8Async(unified(to), static_cast<uint8_t>(value), size, resolved(stream)); });
}

GPURR_RUNTIME cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                            CUstream stream) {
  return serve([&] {
    return cuMemsetD2D8Async(unified(to), pitch, static_cast<uint8_t>(value), width, height, resolved(stream));
  });
}

GPURR_RUNTIME cudaError_t cudaMemset(void* to, int value, size_t size) {
  return cudaMemsetAsync(to, value, size, nullptr);
}

GPURR_RUNTIME cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(to, pitch, value, width, height, nullptr);
}

}  // namespace gpurr::dry_run
