#include "driver/green_contexts.h"

namespace gpurr::inline driver {

GreenContexts::GreenContexts(const Context& context) : context_(context), driver_(context.driver()) {
  driver_.deviceGetDevResource(context.device(), &whole_, CU_DEV_RESOURCE_TYPE_SM);
}

CUgreenCtx GreenContexts::fromWholeGpu(uint32_t sms) {
  CUdevResource rest{};
  return splitOff(whole_, sms, rest);
}

CUgreenCtx GreenContexts::fromWhatIsLeft(uint32_t sms) {
  CUdevResource from = whole_;
  if (left_ && left_->sm.smCount < sms) return nullptr;
  // What a split has left can be split again only through a context.
  if (left_) driver_.greenCtxGetDevResource(create(*left_), &from, CU_DEV_RESOURCE_TYPE_SM);

  CUdevResource rest{};
  CUgreenCtx green = splitOff(from, sms, rest);
  if (green == nullptr && left_) green = create(*left_);
  if (green != nullptr) left_ = rest;
  return green;
}

// The default flags keep enough SMs of each GPC together for clusters.
CUgreenCtx GreenContexts::splitOff(const CUdevResource& from, uint32_t sms, CUdevResource& rest) {
  CUdevResource part{};
  unsigned parts = 1;
  const bool isSplit = driver_.devSmResourceSplitByCount.succeeds(&part, &parts, &from, &rest, 0, sms) && parts == 1;
  if (!isSplit) rest = {};
  return isSplit ? create(part) : nullptr;
}

CUgreenCtx GreenContexts::create(CUdevResource resource) {
  CUdevResourceDesc description = nullptr;
  driver_.devResourceGenerateDesc(&description, &resource, 1);
  CUgreenCtx green = nullptr;
  driver_.greenCtxCreate(&green, description, context_.device(), CU_GREEN_CTX_DEFAULT_STREAM);
  created_.emplace_back(green, [this](CUgreenCtx made) { driver_.greenCtxDestroy.attempt(made); });
  return green;
}

Owned<CUstream> GreenContexts::createStream(CUgreenCtx green, int priority) const {
  CUstream stream = nullptr;
  driver_.greenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, priority);
  return {stream, [this](CUstream made) { driver_.streamDestroy.attempt(made); }};
}

}  // namespace gpurr::inline driver
