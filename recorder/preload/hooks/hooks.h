// What the library does about each recorded call. calls.def says which entry points lead to which hook.
// A hook takes the leading arguments of its call, and forwards the call when it needs to.
#pragma once

#include "driver/call_arguments.h"
#include "recorder/preload/hooks/call.h"
#include "recorder/preload/window/recorder.h"

namespace gpurr::inline recorder::hook {

using Handle = CodeRegistry::Handle;

// context.cpp
void markUnsupported(Recorder& recorder, Call& call, Harm harm, const char* what);
void getExportTable(Recorder& recorder, Call& call, const void** table, const CUuuid* id);
void startProfiler(Recorder& recorder, Call& call);
void stopProfiler(Recorder& recorder, Call& call);
void setLimit(Recorder& recorder, Call& call, CUlimit limit, size_t value);
void destroyContext(Recorder& recorder, Call& call, CUcontext context);
void retainPrimary(Recorder& recorder, Call& call, CUcontext* context, CUdevice device);
void releasePrimary(Recorder& recorder, Call& call, CUdevice device);
void resetPrimary(Recorder& recorder, Call& call, CUdevice device);

// green.cpp
void describeResources(Recorder& recorder, Call& call, const CUdevResourceDesc* description,
                       const CUdevResource* resources, unsigned count);
void createGreenContext(Recorder& recorder, Call& call, CUgreenCtx* green, CUdevResourceDesc resources,
                        CUdevice device);
void destroyGreenContext(Recorder& recorder, Call& call, CUgreenCtx green);
void contextFromGreen(Recorder& recorder, Call& call, CUcontext* context, CUgreenCtx green);
void createGreenStream(Recorder& recorder, Call& call, CUstream* stream, CUgreenCtx green, unsigned flags,
                       int priority);
void getGreenResource(Recorder& recorder, Call& call, CUgreenCtx green, CUdevResource* resource,
                      CUdevResourceType type);
void getGreenId(Recorder& recorder, Call& call, CUgreenCtx green, unsigned long long* id);
void recordContextEvent(Recorder& recorder, Call& call, CUcontext context, CUevent event);
void recordGreenEvent(Recorder& recorder, Call& call, CUgreenCtx green, CUevent event);
void contextWaitsForEvent(Recorder& recorder, Call& call, CUcontext context, CUevent event);
void greenWaitsForEvent(Recorder& recorder, Call& call, CUgreenCtx green, CUevent event);

// code.cpp
void loadImage(Recorder& recorder, Call& call, const Handle* loaded, const void* image);
void loadFile(Recorder& recorder, Call& call, const Handle* loaded, const char* path);
void unloadImage(Recorder& recorder, Call& call, Handle loaded);
void deriveKernel(Recorder& recorder, Call& call, const Handle* kernel, Handle library);
void deriveHandle(Recorder& recorder, Call& call, const Handle* derived, Handle from);
void setFunctionAttribute(Recorder& recorder, Call& call, Handle function, int attribute, int value);
void setKernelAttribute(Recorder& recorder, Call& call, int attribute, int value, Handle kernel);
void setCacheConfig(Recorder& recorder, Call& call, Handle function, int config);
void setContextCacheConfig(Recorder& recorder, Call& call);

// memory.cpp
void allocate(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size);
void allocatePitched(Recorder& recorder, Call& call, const DeviceAddress* address, const size_t* pitch, size_t width,
                     size_t height);
void allocatePinned(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size);
void pin(Recorder& recorder, Call& call, DeviceAddress address, size_t size, unsigned flags);
void getGlobal(Recorder& recorder, Call& call, const DeviceAddress* address, size_t* size, Handle owner,
               const char* name);
void release(Recorder& recorder, Call& call, DeviceAddress address);
void allocateManaged(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size);
void allocateInStream(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size, CUstream stream);
void allocateFromPool(Recorder& recorder, Call& call, const DeviceAddress* address, size_t size, CUmemoryPool pool,
                      CUstream stream);
void releaseInStream(Recorder& recorder, Call& call, DeviceAddress address, CUstream stream);
void map(Recorder& recorder, Call& call, DeviceAddress address, size_t size, size_t offset,
         CUmemGenericAllocationHandle memory);
void releaseHandle(Recorder& recorder, Call& call, CUmemGenericAllocationHandle memory);
void setAccess(Recorder& recorder, Call& call, DeviceAddress address, size_t size, const CUmemAccessDesc* access,
               size_t count);
void unmap(Recorder& recorder, Call& call, DeviceAddress address, size_t size);
void exportMemory(Recorder& recorder, Call& call, const void* handle, DeviceAddress address);
void openSharedMemory(Recorder& recorder, Call& call, const DeviceAddress* address);
void importFromPool(Recorder& recorder, Call& call, const DeviceAddress* address);
void exportHandle(Recorder& recorder, Call& call, const void* shareable, CUmemGenericAllocationHandle memory);
void importHandle(Recorder& recorder, Call& call, const CUmemGenericAllocationHandle* memory);
// For other hooks.
void releaseWhere(Recorder& recorder, const Recorder::Hold& hold,
                  const std::function<bool(const LiveAllocation&)>& isGone);

// textures.cpp
void createTexture(Recorder& recorder, Call& call, const CUtexObject* handle, const CUDA_RESOURCE_DESC* resource,
                   const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view);
void createSurface(Recorder& recorder, Call& call, const CUsurfObject* handle, const CUDA_RESOURCE_DESC* resource);
void destroyTexture(Recorder& recorder, Call& call, uint64_t handle);
void createArray(Recorder& recorder, Call& call, const CUarray* handle);
void createMipmappedArray(Recorder& recorder, Call& call, const CUmipmappedArray* handle,
                          const CUDA_ARRAY3D_DESCRIPTOR* descriptor);
void destroyArray(Recorder& recorder, Call& call, Handle handle);

// graph.cpp
void addGraphNode(Recorder& recorder, Call& call, const CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                  size_t count, const CUgraphNodeParams* parameters);
void addGraphNodeWithEdges(Recorder& recorder, Call& call, const CUgraphNode* node, CUgraph graph,
                           const CUgraphNode* after, const CUgraphEdgeData* edges, size_t count,
                           const CUgraphNodeParams* parameters);
void destroyGraphNode(Recorder& recorder, Call& call, CUgraphNode node);
void destroyGraph(Recorder& recorder, Call& call, CUgraph graph);
void instantiateGraph(Recorder& recorder, Call& call, const CUgraphExec* handle, CUgraph graph);
void instantiateWithFlags(Recorder& recorder, Call& call, const CUgraphExec* handle, CUgraph graph, cuuint64_t flags);
void instantiateWithParameters(Recorder& recorder, Call& call, const CUgraphExec* handle, CUgraph graph,
                               const CUDA_GRAPH_INSTANTIATE_PARAMS* parameters);
void destroyExecutable(Recorder& recorder, Call& call, CUgraphExec executable);
void updateGraph(Recorder& recorder, Call& call, CUgraphExec executable, CUgraph newer);
void setKernelNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                   const CUDA_KERNEL_NODE_PARAMS* parameters);
void setCopyNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* copy);
void setFillNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                 const CUDA_MEMSET_NODE_PARAMS* fill);
void setEventNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, CUevent event);
void setStreamValuesNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node,
                         const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch);
void setChildNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, CUgraph child);
void setAnyNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, const CUgraphNodeParams* any);
void enableNode(Recorder& recorder, Call& call, CUgraphExec executable, CUgraphNode node, unsigned isEnabled);
void uploadGraph(Recorder& recorder, Call& call);
void launchGraph(Recorder& recorder, Call& call, CUgraphExec handle, CUstream stream);

// stream_memory.cpp
struct StreamValue {
  bool isWait = false;
  DeviceAddress address{};
  uint64_t value = 0;
  uint32_t bytes = 0;
  unsigned flags = 0;
};
void streamValue(Recorder& recorder, Call& call, CUstream stream, const StreamValue& operation);
void streamValues(Recorder& recorder, Call& call, CUstream stream, unsigned count,
                  const CUstreamBatchMemOpParams* batch);
// For a graph's node too.
void recordStreamValues(Window& window, const message::Issue& issue, std::span<const CUstreamBatchMemOpParams> batch);

template <class Value>
void writeValue(Recorder& recorder, Call& call, CUstream stream, DeviceAddress address, Value value) {
  streamValue(recorder, call, stream, {false, address, value, sizeof value});
}
template <class Value>
void waitForValue(Recorder& recorder, Call& call, CUstream stream, DeviceAddress address, Value value, unsigned flags) {
  streamValue(recorder, call, stream, {true, address, value, sizeof value, flags});
}

// transfer.cpp
void copy(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size);
void copyAsync(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size, CUstream stream);
void copy2D(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy);
void copy2DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY2D* copy, CUstream stream);
void copy3D(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy);
void copy3DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY3D* copy, CUstream stream);
void copyPeer(Recorder& recorder, Call& call, DeviceAddress to, CUcontext toContext, DeviceAddress from,
              CUcontext fromContext, size_t size);
void copyPeerAsync(Recorder& recorder, Call& call, DeviceAddress to, CUcontext toContext, DeviceAddress from,
                   CUcontext fromContext, size_t size, CUstream stream);
void copyPeer3D(Recorder& recorder, Call& call, const CUDA_MEMCPY3D_PEER* copy);
void copyPeer3DAsync(Recorder& recorder, Call& call, const CUDA_MEMCPY3D_PEER* copy, CUstream stream);
void copyToArray(Recorder& recorder, Call& call, CUarray to, size_t offset, DeviceAddress from, size_t size);
void copyToArrayAsync(Recorder& recorder, Call& call, CUarray to, size_t offset, DeviceAddress from, size_t size,
                      CUstream stream);
void copyFromArray(Recorder& recorder, Call& call, DeviceAddress to, CUarray from, size_t offset, size_t size);
void copyFromArrayAsync(Recorder& recorder, Call& call, DeviceAddress to, CUarray from, size_t offset, size_t size,
                        CUstream stream);
void copyBetweenArrays(Recorder& recorder, Call& call, CUarray to, size_t toOffset, CUarray from, size_t fromOffset,
                       size_t size);
void copyBatch(Recorder& recorder, Call& call, const DeviceAddress* to, const DeviceAddress* from, const size_t* sizes,
               size_t count, const CopyAttributes* attributes, const size_t* firstCopies, size_t sets, CUstream stream);
void copyBatchV1(Recorder& recorder, Call& call, const DeviceAddress* to, const DeviceAddress* from,
                 const size_t* sizes, size_t count, const CopyAttributes* attributes, const size_t* firstCopies,
                 size_t sets, size_t* failed, CUstream stream);
void copyWithAttributes(Recorder& recorder, Call& call, DeviceAddress to, DeviceAddress from, size_t size,
                        const CopyAttributes* attributes, CUstream stream);
void copyBatch3D(Recorder& recorder, Call& call, size_t count, const BatchedCopy3D* batch, uint64_t flags,
                 CUstream stream);
void copyBatch3DV1(Recorder& recorder, Call& call, size_t count, const BatchedCopy3D* batch, size_t* failed,
                   uint64_t flags, CUstream stream);
void copy3DWithAttributes(Recorder& recorder, Call& call, const BatchedCopy3D* copy, uint64_t flags, CUstream stream);
void recordFill(Recorder& recorder, Call& call, const Fill& fill, CUstream stream);

template <class Element>
void fill2DAsync(Recorder& recorder, Call& call, DeviceAddress to, size_t pitch, Element value, size_t width,
                 size_t height, CUstream stream) {
  recordFill(recorder, call, fillOf(to, pitch, value, width, height), stream);
}
template <class Element>
void fill2D(Recorder& recorder, Call& call, DeviceAddress to, size_t pitch, Element value, size_t width,
            size_t height) {
  fill2DAsync(recorder, call, to, pitch, value, width, height, nullptr);
}
template <class Element>
void fillAsync(Recorder& recorder, Call& call, DeviceAddress to, Element value, size_t count, CUstream stream) {
  fill2DAsync(recorder, call, to, 0, value, count, 1, stream);
}
template <class Element>
void fill(Recorder& recorder, Call& call, DeviceAddress to, Element value, size_t count) {
  fillAsync(recorder, call, to, value, count, nullptr);
}

// launch.cpp
void launchEx(Recorder& recorder, Call& call, const CUlaunchConfig* config, CUfunction function, void** arguments,
              void** extra);
void launch(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
            unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream stream, void** arguments,
            void** extra);
void launchCooperative(Recorder& recorder, Call& call, CUfunction function, unsigned gridX, unsigned gridY,
                       unsigned gridZ, unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                       CUstream stream, void** arguments);
void setStreamAttribute(Recorder& recorder, Call& call, CUstream stream, uint32_t id);
void copyStreamAttributes(Recorder& recorder, Call& call);
void resetPersistingL2(Recorder& recorder, Call& call);

// ordering.cpp
void recordEvent(Recorder& recorder, Call& call, CUevent event, CUstream stream);
void waitForEvent(Recorder& recorder, Call& call, CUstream stream, CUevent event);
void hostWaitForStream(Recorder& recorder, Call& call, CUstream stream);
void hostWaitForEvent(Recorder& recorder, Call& call, CUevent event);
void hostWaitForDevice(Recorder& recorder, Call& call);
void destroyStream(Recorder& recorder, Call& call, CUstream stream);
void beginCapture(Recorder& recorder, Call& call, CUstream stream);
void endCapture(Recorder& recorder, Call& call, CUstream stream);

}  // namespace gpurr::inline recorder::hook
