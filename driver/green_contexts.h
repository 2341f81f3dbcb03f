// Partitions by the driver's documented means. It chooses the SMs itself, and rounds their number up.
#pragma once

#include <optional>

#include "driver/context.h"

namespace gpurr::inline driver {

class GreenContexts {
 public:
  explicit GreenContexts(const Context& context);

  // These fail once the process has subscribed to QMDs. Null if the driver has no such part to give.
  CUgreenCtx fromWholeGpu(uint32_t sms);
  // Shares no SM with those that this has given before.
  CUgreenCtx fromWhatIsLeft(uint32_t sms);

  Owned<CUstream> createStream(CUgreenCtx green, int priority) const;

 private:
  CUgreenCtx splitOff(const CUdevResource& from, uint32_t sms, CUdevResource& rest);
  CUgreenCtx create(CUdevResource resource);

  const Context& context_;
  const Driver& driver_;
  CUdevResource whole_{};
  std::optional<CUdevResource> left_;
  std::vector<Owned<CUgreenCtx>> created_;
};

}  // namespace gpurr::inline driver
