// Fits the priorities of several plans into the few levels that a GPU has.
#pragma once

#include "replayer/plan/side_by_side.h"

namespace gpurr::inline replayer {

// Sets each priority to one from 0 down to 1 - `levels`, and keeps their order. With too few levels, streams of one
// rank share a level before those of different ranks do, and the runs get a note. If all tenants have the same rank,
// their streams get the recorded priorities.
void fitPriorities(std::span<Plan> plans, std::span<const Tenant> tenants, uint32_t levels);

}  // namespace gpurr::inline replayer
