// A run as records, and back.
#pragma once

#include <functional>

#include "traces/format/codec.h"

namespace gpurr::inline traces {

void splitIntoRecords(const Run& run, RunId id, const std::function<void(const Record&)>& emit);
void addTo(Run& run, const Times& times);
void addTo(Run& run, const PlacementSlice& slice);

// A run without its workload, to pass it between processes.
Words packRun(const Run& run);
Run unpackRun(std::span<const uint64_t> words);

}  // namespace gpurr::inline traces
