// Entry points: the settings of the context and of streams.

#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

// As on a card, the heap's size cannot be set once a kernel has used it.
CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return serveInContext([&](Gpu& gpu) {
    require(limit < CU_LIMIT_MAX, CUDA_ERROR_UNSUPPORTED_LIMIT);
    require(limit != CU_LIMIT_MALLOC_HEAP_SIZE || !gpu.settings().heapIsUsed);
    gpu.settings().limits[limit] = value;
  });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return serveInContext([&](Gpu& gpu) {
    require(gpu.settings().limits.contains(limit), CUDA_ERROR_UNSUPPORTED_LIMIT);
    *value = gpu.settings().limits.at(limit);
  });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config) {
  return serveInContext([&](Gpu& gpu) {
    require(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    gpu.settings().cacheConfig = config;
  });
}

CUresult cuCtxGetCacheConfig(CUfunc_cache* config) {
  return serveInContext([&](Gpu& gpu) { *config = gpu.settings().cacheConfig; });
}

// The device has no cache, so there are no lines to reset.
CUresult cuCtxResetPersistingL2Cache() {
  return serveInContext([](Gpu&) {});
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id, const CUstreamAttrValue* value) {
  return serveInContext([&](Gpu& gpu) {
    Queue& queue = gpu.queueOf(stream);
    gpu.settings().streamAttributes[&queue][id] = *value;
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) queue.priority = value->priority;
  });
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID id, CUstreamAttrValue* value) {
  return serveInContext([&](Gpu& gpu) {
    const Queue& queue = gpu.queueOf(stream);
    *value = gpu.settings().streamAttributes[&queue][id];
    if (id == CU_LAUNCH_ATTRIBUTE_PRIORITY) value->priority = queue.priority;
  });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return serveInContext([&](Gpu& gpu) {
    std::map<const Queue*, Attributes>& attributes = gpu.settings().streamAttributes;
    attributes[&gpu.queueOf(to)] = attributes[&gpu.queueOf(from)];
    gpu.queueOf(to).priority = gpu.queueOf(from).priority;
  });
}
