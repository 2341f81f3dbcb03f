// Where each member's memory goes. Two ranges of one trace have the same addresses, so one of them must move.
#pragma once

#include "replayer/job.h"

namespace gpurr::inline replayer {

struct Displacement {
  uint32_t steps = 0;  // none for memory that stays at its recorded addresses

  AddressRange of(AddressRange recorded) const;
};

// By member. Throws if members that run side by side have the same addresses, and neither can move.
std::vector<Displacement> displacementsFor(const Job& job);

// Of all its memory but globals: ascending, aligned, and with ranges that touch made one.
std::vector<AddressRange> addressesOf(const Trace& trace, uint64_t alignment);

}  // namespace gpurr::inline replayer
