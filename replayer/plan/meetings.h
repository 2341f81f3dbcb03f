// Finds which launches of a job's ranks wait for each other.
#pragma once

#include "traces/model/trace.h"

namespace gpurr::inline replayer {

struct Seat {
  uint32_t member = 0;
  OperationId operation{};
  auto operator<=>(const Seat&) const = default;
};

// A collective, in which all wait for all; or a send and its receive, in which the receiver waits.
struct Meeting {
  std::vector<Seat> seats;  // a send comes before its receive
  bool isSend = false;

  std::span<const Seat> awaited() const { return std::span(seats).first(isSend ? 1 : seats.size()); }
  std::span<const Seat> waiting() const { return std::span(seats).subspan(isSend ? 1 : 0); }
};

struct Meetings {
  explicit Meetings(std::span<const Trace* const> ranks);

  std::vector<Meeting> all;
  uint64_t unmatched = 0;  // launches that are in none
};

}  // namespace gpurr::inline replayer
