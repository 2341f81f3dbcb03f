// Where a command's replays run: the options that say so, and the choice when they do not.
#pragma once

#include <set>

#include "cli/command.h"
#include "replayer/hardware/hardware.h"

namespace gpurr::cli {

class Backends {
 public:
  // --backend, --device, --repeat, --watchdog and --mechanism. They refer to this object.
  std::vector<Syntax::Option> options();

  void requireWritable(const std::string& output) const;

  // One run for each request. The trace is loaded once.
  std::vector<Run> replay(const Trace& trace, std::span<const PlanRequest> requests);
  std::vector<TenantRuns> replaySideBySide(std::span<const Tenant> tenants);
  // Always on hardware.
  std::pair<Run, Run> replayInterleaved(const Trace& recorded, const Trace& renewed, const PlanRequest& request,
                                        std::span<const Tolerance> tolerances);

  // The GPU to plan for in the simulator, and the best guess for hardware.
  const Device& deviceFor(const Trace& trace) const { return device_ ? *device_ : trace.device; }

  // Once a replay has made the choice, it stays.
  std::optional<RunOrigin> chosen;
  HardwareOptions hardware;
  bool withPlacement = false;

 private:
  // False if the simulator is to do it instead.
  bool ranOnHardware(std::span<const Tenant> tenants, const std::function<void()>& replay);

  std::optional<Device> device_;
  std::string deviceFile_;
};

// Each of them once.
void tellNotes(const RunInfo& run, std::set<std::string>& told);

}  // namespace gpurr::cli
