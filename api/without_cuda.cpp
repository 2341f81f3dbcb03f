// What needs the CUDA Toolkit, in a build that had none.

#include "driver/confined_run.h"
#include "driver/discovery.h"
#include "recorder/collector/recording.h"
#include "recorder/collector/trigger.h"
#include "replayer/hardware/hardware.h"

namespace gpurr {
namespace {

[[noreturn]] void refuse() {
  throw unavailable("this gpurr was built without the CUDA Toolkit, so it cannot use a GPU")
      .advising("install the CUDA Toolkit, 12.4 or newer, and run scripts/build again");
}

}  // namespace

Discovery discoverFirstGpu() { refuse(); }
void runConfined(const std::vector<std::string>& /*command*/, const PartitionSpec& /*partition*/,
                 const std::string& /*library*/, const std::function<void(const std::string&)>& /*tell*/) {
  refuse();
}

pid_t sendTrigger(std::optional<pid_t> /*process*/, Nanoseconds /*length*/) { refuse(); }
Recorded runCollector(const RecordingRequest& /*request*/, const std::optional<SignalRelay>& /*relay*/,
                      const Tell& /*tell*/) {
  refuse();
}
std::vector<Run> replayOnHardware(const Trace& trace, std::span<const PlanRequest> /*requests*/,
                                  const HardwareOptions& /*options*/) {
  requireReplayable(trace);  // installing the toolkit would not mend that
  refuse();
}

std::pair<Run, Run> replayInterleavedOnHardware(const Trace& /*recorded*/, const Trace& /*renewed*/,
                                                const PlanRequest& /*request*/,
                                                std::span<const Tolerance> /*tolerances*/,
                                                const HardwareOptions& /*options*/) {
  refuse();
}

std::vector<TenantRuns> replaySideBySideOnHardware(std::span<const Tenant> tenants,
                                                   const HardwareOptions& /*options*/) {
  for (const Tenant& tenant : tenants) requireReplayable(*tenant.trace);
  refuse();
}

}  // namespace gpurr
