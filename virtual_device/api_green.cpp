// Entry points: green contexts. As on an H100, SMs come in eights from whole GPCs.
#include <deque>

#include "virtual_device/gpu.h"

using namespace gpurr;
using namespace gpurr::virtual_device;

namespace {

constexpr uint32_t kSmsAtOnce = 8;

// A stretch of the SMs, taken GPC by GPC. It serves as a description and as a context too.
struct Share {
  uint32_t first = 0;
  uint32_t count = 0;
};

CUdevResource resourceOf(Share share) {
  CUdevResource resource{CU_DEV_RESOURCE_TYPE_SM};
  std::memcpy(resource._internal_padding, &share, sizeof share);
  resource.sm.smCount = share.count;
  return resource;
}

Share shareIn(const CUdevResource& resource) { return loadUnaligned<Share>(resource._internal_padding); }

Share& shareAt(void* handle) {
  require(handle != nullptr);
  return *static_cast<Share*>(handle);
}

TpcMask maskOf(Share share, const Topology& topology) {
  std::vector<SmId> sms;
  for (const Topology::Gpc& gpc : topology.gpcs()) std::ranges::copy(gpc, std::back_inserter(sms));
  return Partition("", {sms.begin() + share.first, sms.begin() + share.first + share.count}, topology).mask();
}

}  // namespace

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource* resource, CUdevResourceType type) {
  return serve([&](Gpu& gpu) {
    require(device < gpu.configuration().cards && type == CU_DEV_RESOURCE_TYPE_SM);
    *resource = resourceOf({0, gpu.profile().smCount()});
  });
}

CUresult cuGreenCtxGetDevResource(CUgreenCtx green, CUdevResource* resource, CUdevResourceType /*type*/) {
  return serve([&](Gpu&) { *resource = resourceOf(shareAt(green)); });
}

CUresult cuDevSmResourceSplitByCount(CUdevResource* parts, unsigned* count, const CUdevResource* from,
                                     CUdevResource* rest, unsigned /*flags*/, unsigned least) {
  return serve([&](Gpu&) {
    const Share whole = shareIn(*from);
    const uint32_t sms = roundUp(least, kSmsAtOnce);
    require(*count == 1 && sms > 0 && sms <= whole.count, CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
    *parts = resourceOf({whole.first, sms});
    if (rest != nullptr) *rest = resourceOf({whole.first + sms, whole.count - sms});
  });
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* description, CUdevResource* resources, unsigned count) {
  return serve([&](Gpu&) {
    static auto& described = *new std::deque<Share>;
    require(count == 1 && resources->sm.smCount > 0);
    *description = reinterpret_cast<CUdevResourceDesc>(&described.emplace_back(shareIn(*resources)));
  });
}

CUresult cuGreenCtxCreate(CUgreenCtx* green, CUdevResourceDesc description, CUdevice /*device*/, unsigned /*flags*/) {
  return serve([&](Gpu& gpu) {
    require(!gpu.hasHadSubscriber(), CUDA_ERROR_NOT_SUPPORTED);
    *green = reinterpret_cast<CUgreenCtx>(new Share(shareAt(description)));
  });
}

// It names the context of a stream, and cannot be made current.
CUresult cuCtxFromGreenCtx(CUcontext* context, CUgreenCtx green) {
  return serve([&](Gpu&) { *context = reinterpret_cast<CUcontext>(&shareAt(green)); });
}

CUresult cuGreenCtxDestroy(CUgreenCtx green) {
  return serve([&](Gpu&) { delete &shareAt(green); });
}

extern "C" CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx green, unsigned /*flags*/, int priority) {
  return serve([&](Gpu& gpu) {
    Queue& queue = gpu.queues().create(false, priority);
    queue.green = reinterpret_cast<CUcontext>(green);
    queue.mask = maskOf(shareAt(green), gpu.configuration().device.topology);
    *stream = reinterpret_cast<CUstream>(&queue);
  });
}
