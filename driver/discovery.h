// Finds out what the driver does not tell: which mask bit disables which SMs, and which SMs share a GPC.
#pragma once

#include <string>

#include "driver/device_uuid.h"
#include "gpu/topology.h"
#include "support/error.h"

namespace gpurr::inline driver {

class Context;
class QmdSubscription;

struct Discovery {
  Device device;
  uint32_t driverVersion = 0;
  DeviceUuid uuid{};
  std::string sharing;  // "MPS" or "MIG" if the GPU is divided in that way
  bool hasStamps = false;
  std::string qmdLayout;        // empty if QMDs cannot be seen or are of an unknown layout
  std::string whyNoPartitions;  // empty if the topology was measured

  bool hasGreenContexts() const { return driverVersion >= 12050; }
  void requirePartitions() const {
    if (!whyNoPartitions.empty()) throw unavailable("this GPU's QMDs cannot be masked: {}", whyNoPartitions);
  }
};

// What the driver tells by itself; the topology is only assumed.
Discovery discoverWithoutQmds(const Context& context, std::string whyNot);
Discovery discover(const Context& context, const QmdSubscription& subscription);

// Takes the QMD callback for some tens of milliseconds.
Discovery discover(const Context& context);
// Loads the driver for it.
Discovery discoverFirstGpu();

}  // namespace gpurr::inline driver
