// Entry points: the context of each device.
#include <cudaProfiler.h>

#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return serveDevice(device, [&](Gpu& gpu) {
    gpu.retainContext();
    *context = gpu.context();
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return serveDevice(device, [](Gpu& gpu) { gpu.releaseContext(); });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return serveDevice(device, [](Gpu& gpu) { gpu.resetContext(); });
}

// They say how the host waits, and it never has to.
CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return serveDevice(device, [&](Gpu&) { require((flags & ~CU_CTX_FLAGS_MASK) == 0); });
}

// Every context is the primary one.
extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned /*flags*/, CUdevice device) {
  const CUresult result = cuDevicePrimaryCtxRetain(context, device);
  return result == CUDA_SUCCESS ? cuCtxPushCurrent(*context) : result;
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext* context, CUctxCreateParams* /*parameters*/, unsigned flags, CUdevice device) {
  return cuCtxCreate_v2(context, flags, device);
}
#endif

CUresult cuCtxDestroy(CUcontext context) {
  cuCtxPopCurrent(nullptr);
  return cuDevicePrimaryCtxRelease(Gpu::instance().cardOf(context).value_or(0));
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return serveDevice(device, [&](Gpu& gpu) {
    *flags = 0;
    *active = gpu.contextIsActive() ? 1 : 0;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return serve([&](Gpu& gpu) {
    ContextStack& stack = ContextStack::ofThisThread();
    require(gpu.cardOf(context) && stack.depth < stack.contexts.size(), CUDA_ERROR_INVALID_CONTEXT);
    stack.contexts[stack.depth++] = context;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return serve([&](Gpu&) {
    ContextStack& stack = ContextStack::ofThisThread();
    require(stack.depth > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (context != nullptr) *context = stack.current();
    --stack.depth;
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  cuCtxPopCurrent(nullptr);
  return context != nullptr ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return serve([&](Gpu&) { *context = ContextStack::ofThisThread().current(); });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return serveInContext([&](Gpu&) { *device = calledCard; });
}

// As on a card with no profiler attached.
CUresult cuProfilerStart() {
  return serveInContext([](Gpu&) {});
}

CUresult cuProfilerStop() { return cuProfilerStart(); }
