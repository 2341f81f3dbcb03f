// Recovers from a profile's times the order in which its work and its waits were issued.
#pragma once

#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

struct IssuedCall {
  // At one instant, a wait comes before the work that it guards, and a record after the work that it marks.
  enum class Kind : uint8_t { hostWait, streamWait, work, recordForStream, recordForHost };

  Nanoseconds time{};
  Kind kind{};
  size_t index = 0;  // among the work, or the waits of that kind
  auto operator<=>(const IssuedCall&) const = default;
};

// The work must be sorted by its start. Each wait is listed once, and left out if its event marks none of that work.
std::vector<IssuedCall> callsInIssueOrder(ProcessEvents& events);

}  // namespace gpurr::inline traces
