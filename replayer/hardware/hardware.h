// Replays a trace on this machine's first GPU, in a child process under a watchdog.
#pragma once

#include "replayer/hardware/requirements.h"
#include "replayer/tolerance.h"
#include "support/error.h"

namespace gpurr {

enum class Mechanism : uint8_t { qmd, green };

inline std::string_view nameOf(Mechanism mechanism) { return mechanism == Mechanism::qmd ? "qmd" : "green"; }

constexpr uint32_t kUsualRepetitions = 20;

struct HardwareOptions {
  std::optional<uint32_t> repetitions;              // the usual number by default, and one without QMDs
  Nanoseconds watchdog = std::chrono::seconds(30);  // how long one piece of work may take
  std::optional<Mechanism> mechanism;               // the default is QMDs where they work
  bool withQmds = true;
  bool withPlacement = false;
  bool searchesForNondeterminism = true;
};

// Something else in the process lies at a recorded address. A process that starts afresh is laid out differently.
class AddressTaken : public Error {
 public:
  explicit AddressTaken(const std::string& message) : Error(ErrorKind::unavailable, message) {}
};

// The process has subscribed to QMDs in vain, and only another can still make green contexts.
class MasksUnavailable : public Error {
 public:
  explicit MasksUnavailable(const std::string& why) : Error(ErrorKind::unavailable, why) {}
};

// Plans are made for the card that the child finds. The calling process must have one thread, and must not have
// initialised CUDA.
std::vector<Run> replayOnHardware(const Trace& trace, std::span<const PlanRequest> requests,
                                  const HardwareOptions& options);
// `renewed` is `recorded` with other code, whose results are judged against the recorded code's.
std::pair<Run, Run> replayInterleavedOnHardware(const Trace& recorded, const Trace& renewed, const PlanRequest& request,
                                                std::span<const Tolerance> tolerances, const HardwareOptions& options);
std::vector<TenantRuns> replaySideBySideOnHardware(std::span<const Tenant> tenants, const HardwareOptions& options);

}  // namespace gpurr
