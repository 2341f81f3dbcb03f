// Keeps a copy of each QMD of the program's work, and has the GPU stamp its completion into the channel.
#pragma once

#include "driver/qmd_subscription.h"
#include "driver/resources.h"
#include "recorder/preload/outbox.h"

namespace gpurr {

// The GPU must be idle when this is destroyed, or it would stamp memory that it can no longer reach.
class Stamper {
 public:
  // Throws if the driver's callback cannot be had.
  Stamper(const Driver& driver, Outbox& outbox);

  // Tells the collector what the GPU's clock reads. Needs an idle GPU.
  void sampleClock(CUstream stream);
  // Gives the callback slot back, and leaves the stamps reachable.
  void unsubscribe() { subscription_.reset(); }

 private:
  void onQmd(std::byte* qmd) noexcept;
  void keep(std::byte* qmd, std::vector<message::Qmd>& kept);

  const Driver& driver_;
  Outbox& outbox_;
  Owned<DeviceAddress> stamps_;
  std::optional<QmdSubscription> subscription_;
};

}  // namespace gpurr
