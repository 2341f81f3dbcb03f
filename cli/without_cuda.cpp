// What needs the CUDA Toolkit, in a build that had none.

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
pid_t sendTrigger(std::optional<pid_t> /*process*/, Nanoseconds /*length*/) { refuse(); }
int record(const RecordingRequest& /*request*/) { refuse(); }
Run replayOnHardware(const Trace& trace, const PlanRequest& /*request*/, const HardwareOptions& /*options*/) {
  requireReplayable(trace);  // installing the toolkit would not mend that
  refuse();
}

}  // namespace gpurr
