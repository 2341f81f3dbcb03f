// Replays a trace on this machine's first GPU, in a child process under a watchdog.
#pragma once

#include "gpu/kernel_name.h"
#include "replayer/side_by_side.h"
#include "support/error.h"

namespace gpurr {

enum class Mechanism : uint8_t { qmd, green };

inline std::string_view nameOf(Mechanism mechanism) { return mechanism == Mechanism::qmd ? "qmd" : "green"; }

struct HardwareOptions {
  std::optional<uint32_t> repetitions;              // the default depends on withQmds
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

// Why no GPU could replay this trace; nothing if one could.
inline std::optional<std::string> whyNotReplayable(const Trace& trace) {
  if (!trace.origin.hasData) return "it holds no code or memory";
  if (const auto missing = trace.gaps.missingWork()) return "it is incomplete: " + *missing;
  for (const Function& function : trace.functions) {
    if (function.waitsForPeers()) return shortName(function.name) + " would wait for other GPUs for ever";
  }
  return std::nullopt;
}

inline void requireReplayable(const Trace& trace) {
  if (const auto why = whyNotReplayable(trace)) {
    throw badInput("{} cannot be replayed on hardware, since {}", trace.name, *why).advising("--backend sim");
  }
}

// Plans are made for the card that the child finds. The calling process must have one thread, and must not have
// initialised CUDA.
std::vector<Run> replayOnHardware(const Trace& trace, std::span<const PlanRequest> requests,
                                  const HardwareOptions& options);
std::vector<TenantRuns> replaySideBySideOnHardware(std::span<const Tenant> tenants, const HardwareOptions& options);

}  // namespace gpurr
