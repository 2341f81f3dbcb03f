// Entry points: allocating, copying and filling memory.

#include "virtual_device/arrays.h"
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

CUresult copy(const Copy& copy, CUstream stream, bool isBlocking) {
  return serveInContext([&](Gpu& gpu) { gpu.copy(copy, gpu.queueOf(stream), isBlocking); });
}

template <class Description>
CUresult copy(const Description* description, CUstream stream, bool isBlocking) {
  return serveInContext([&](Gpu& gpu) {
    // A graph's node would name the array's memory, and not the array.
    require(copyOf(*description) || !gpu.captures().contains(&gpu.queueOf(stream)), CUDA_ERROR_NOT_SUPPORTED);
    gpu.copy(copyOf(*description, placeOfArray).value_or(Copy()), gpu.queueOf(stream), isBlocking);
  });
}

Graph* captureOf(Gpu& gpu, CUstream stream) {
  const auto found = gpu.captures().find(&gpu.queueOf(stream));
  return found != gpu.captures().end() ? found->second.get() : nullptr;
}

// As on a card, a graph uses an address again that it has just freed.
DeviceAddress addressForNode(Gpu& gpu, const Graph& graph, size_t size) {
  if (const auto* freed = graph.nodes.empty() ? nullptr : std::get_if<FreeNode>(&graph.nodes.back().action)) {
    for (const Node& node : graph.nodes) {
      const auto* earlier = std::get_if<AllocateNode>(&node.action);
      if (earlier != nullptr && earlier->range.start == freed->address && earlier->range.size >= size)
        return freed->address;
    }
  }
  return gpu.memory().reserve(roundUp(size, 2 * kMiB), {});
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

// Outside a graph it allocates at once, which is sooner than it has to.
CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  return serveInContext([&](Gpu& gpu) {
    Graph* graph = captureOf(gpu, stream);
    *address =
        number(graph != nullptr ? addressForNode(gpu, *graph, size) : gpu.memory().allocate(Space::device, size));
    if (graph != nullptr) graph->append(AllocateNode{{DeviceAddress{*address}, size}});
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return serveInContext([&](Gpu& gpu) {
    if (Graph* graph = captureOf(gpu, stream)) return graph->append(FreeNode{DeviceAddress{address}});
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
CUresult cuMemcpy2D(const CUDA_MEMCPY2D* description) { return copy(description, nullptr, true); }
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* description) { return copy(description, nullptr, true); }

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
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* description, CUstream stream) { return copy(description, stream, false); }

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* description, CUstream stream) { return copy(description, stream, false); }

// Every context is the one.
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*toContext*/, CUdeviceptr from, CUcontext /*fromContext*/,
                           size_t size, CUstream stream) {
  return cuMemcpyAsync(to, from, size, stream);
}

// These are named by their symbols, since toolkits declare them differently or not at all.
CUresult copyBatch(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* sizes, size_t count,
                   const CopyAttributes* attributes, const size_t* firstCopies, size_t sets,
                   CUstream stream) asm("cuMemcpyBatchAsync_v2");
CUresult copyBatchV1(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* sizes, size_t count,
                     const CopyAttributes* attributes, const size_t* firstCopies, size_t sets, size_t* failed,
                     CUstream stream) asm("cuMemcpyBatchAsync");
CUresult copyBatch3D(size_t count, const BatchedCopy3D* batch, uint64_t flags,
                     CUstream stream) asm("cuMemcpy3DBatchAsync_v2");
CUresult copyBatch3DV1(size_t count, const BatchedCopy3D* batch, size_t* failed, uint64_t flags,
                       CUstream stream) asm("cuMemcpy3DBatchAsync");
CUresult copyWithAttributes(CUdeviceptr to, CUdeviceptr from, size_t size, const CopyAttributes* attributes,
                            CUstream stream) asm("cuMemcpyWithAttributesAsync");

// A source that may be read during the call is, by waiting for the copy.
CUresult copyBatch(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* sizes, size_t count,
                   const CopyAttributes* attributes, const size_t* firstCopies, size_t sets, CUstream stream) {
  return serveInContext([&](Gpu& gpu) {
    require(sets > 0 && firstCopies[0] == 0);
    require(captureOf(gpu, stream) == nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    for (size_t index = 0, set = 0; index < count; ++index) {
      if (set + 1 < sets && firstCopies[set + 1] == index) ++set;
      gpu.copy(linear(to[index], from[index], sizes[index]), gpu.queueOf(stream),
               attributes[set].access == SourceAccess::duringCall);
    }
  });
}

CUresult copyBatchV1(const CUdeviceptr* to, const CUdeviceptr* from, const size_t* sizes, size_t count,
                     const CopyAttributes* attributes, const size_t* firstCopies, size_t sets, size_t* /*failed*/,
                     CUstream stream) {
  return copyBatch(to, from, sizes, count, attributes, firstCopies, sets, stream);
}

CUresult copyWithAttributes(CUdeviceptr to, CUdeviceptr from, size_t size, const CopyAttributes* attributes,
                            CUstream stream) {
  const size_t first = 0;
  return copyBatch(&to, &from, &size, 1, attributes, &first, 1, stream);
}

CUresult copyBatch3D(size_t count, const BatchedCopy3D* batch, uint64_t /*flags*/, CUstream stream) {
  CUresult result = CUDA_SUCCESS;
  for (size_t index = 0; index < count && result == CUDA_SUCCESS; ++index)
    result = copy(&batch[index], stream, batch[index].access == SourceAccess::duringCall);
  return result;
}

CUresult copyBatch3DV1(size_t count, const BatchedCopy3D* batch, size_t* /*failed*/, uint64_t flags, CUstream stream) {
  return copyBatch3D(count, batch, flags, stream);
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
