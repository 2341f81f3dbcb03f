#include "recorder/channel/startup.h"

#include <cstdlib>

#include "recorder/channel/settings.h"
#include "support/text.h"

namespace gpurr::inline recorder {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

struct Startup {
  std::string collector = variable(kCollectorVariable);
  std::string virtualDevice = variable(kVirtualDeviceVariable);
  std::string virtualGpus = variable(kVirtualGpusVariable);
};

// Never destroyed, since the program may call CUDA from its own destructors.
const Startup& startup() {
  static const Startup& instance = *new Startup;
  return instance;
}

[[gnu::constructor]] void readAtLoad() { startup(); }

}  // namespace

const std::string& collectorSocketPath() { return startup().collector; }
const std::string& virtualDeviceName() { return startup().virtualDevice; }
int virtualGpuCount() { return static_cast<int>(parseUnsigned(startup().virtualGpus).value_or(1)); }

}  // namespace gpurr::inline recorder
