// What needs the CUDA Toolkit, in a build that had none.

#include "recorder/collector/recording.h"
#include "recorder/collector/trigger.h"
#include "support/error.h"

namespace gpurr {
namespace {

[[noreturn]] void refuse() {
  throw unavailable("this gpurr was built without the CUDA Toolkit, so it cannot use a GPU")
      .advising("install the CUDA Toolkit, 12.4 or newer, and run scripts/build again");
}

}  // namespace

TriggerOutcome sendTrigger(std::optional<pid_t> /*process*/, Nanoseconds /*length*/, bool /*waitsForTraces*/) {
  refuse();
}
Recorded runCollector(const RecordingRequest& /*request*/, const std::optional<SignalRelay>& /*relay*/,
                      const Tell& /*tell*/) {
  refuse();
}

}  // namespace gpurr
