// Edits the QMDs of replayed work, and is the last guard against a mask that would hang.
#pragma once

#include "gpu/partition.h"

namespace gpurr::inline replayer {

struct QmdEdits {
  struct Detour {
    uint64_t kernel = 0;
    uint64_t stub = 0;
    bool operator==(const Detour&) const = default;
  };

  const Partition* partition = nullptr;
  std::optional<DeviceAddress> timestamp;
  std::optional<Detour> detour;  // taken only by a QMD that is of that kernel
  uint32_t leastRegisters = 0;
  bool operator==(const QmdEdits&) const = default;
};

struct QmdOutcome {
  Bytes qmd;  // as the driver made it; empty if there was none, or its layout is not known
  bool isTimestamped = false;
  std::optional<std::string> refusal;  // why the work was left unmasked
};

// Where one call has several QMDs they share an outcome, and a timestamp, which is read only after the last has written
// it.
void editQmd(std::byte* qmd, const QmdEdits& edits, const Device& device, QmdOutcome& outcome);

}  // namespace gpurr::inline replayer
