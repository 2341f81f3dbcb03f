// What both sides of the hardware backend know: its options, and the errors that a new worker can cure.
#pragma once

#include "replayer/hardware/requirements.h"
#include "replayer/tolerance.h"
#include "support/error.h"

namespace gpurr::inline replayer {

enum class Mechanism : uint8_t { qmd, green };

inline std::string_view nameOf(Mechanism mechanism) { return mechanism == Mechanism::qmd ? "qmd" : "green"; }

constexpr uint32_t kUsualRepetitions = 20;

struct HardwareOptions {
  std::optional<uint32_t> repetitions;              // the usual number by default, and one without QMDs
  Nanoseconds watchdog = std::chrono::seconds(30);  // how long one piece of work may take
  std::optional<Mechanism> mechanism;               // the default is QMDs where they work
  bool withQmds = true;
  bool searchesForNondeterminism = true;
};

// Something else in the worker lies at a recorded address. A new process is laid out differently.
class AddressTaken : public Error {
 public:
  explicit AddressTaken(const Phrase& message) : Error(ErrorKind::unavailable, message) {}
};

// The worker has taken the QMD callback but cannot mask with it. Only a new worker can still make green contexts.
class MasksUnavailable : public Error {
 public:
  explicit MasksUnavailable(const Phrase& why) : Error(ErrorKind::unavailable, why) {}
};

}  // namespace gpurr::inline replayer
