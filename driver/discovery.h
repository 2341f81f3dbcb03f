// Finds out what the driver does not tell: which mask bit disables which SMs, and which SMs share a GPC.
#pragma once

#include <string>

#include "gpu/discovery.h"

namespace gpurr::inline driver {

class Context;
class QmdSubscription;

// What the driver tells by itself; the topology is only assumed.
Discovery discoverWithoutQmds(const Context& context, std::string whyNot);
Discovery discover(const Context& context, const QmdSubscription& subscription);

// Takes the QMD callback for some tens of milliseconds.
Discovery discover(const Context& context);
// Loads the driver for it.
Discovery discoverFirstGpu();

}  // namespace gpurr::inline driver
