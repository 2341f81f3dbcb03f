// What saving memory cost the recorded program. trace.capnp says what each field means.
#pragma once

#include "support/basics.h"

namespace gpurr::inline traces {

struct Saving {
  enum class When : uint8_t { background, start, end, snapshot, within } when = When::background;
  Nanoseconds length{};
  uint64_t bytes = 0;

  bool isStall() const { return when != When::background; }
  bool operator==(const Saving&) const = default;
};

}  // namespace gpurr::inline traces
