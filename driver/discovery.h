// Finds out what the driver does not tell: which mask bit disables which SMs, and which SMs share a GPC.
#pragma once

#include <string>

#include "gpu/topology.h"

namespace gpurr {

class Context;

struct Discovery {
  Device device;
  uint32_t driverVersion = 0;
  std::string qmdLayout;        // empty if QMDs cannot be seen or are of an unknown layout
  std::string whyNoPartitions;  // empty if the topology was measured
};

// Takes the QMD callback for some tens of milliseconds.
Discovery discover(const Context& context);
// Loads the driver for it.
Discovery discoverFirstGpu();

}  // namespace gpurr
