// Makes a trace of one GPU's part of a profile.
#pragma once

#include "traces/import/import.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

Imported traceOfProfile(ProfileEvents profile, const ImportOptions& options);

// From what profilers say about a GPU. `sm` is 90 for sm_90.
Device profiledDevice(std::string name, int64_t sm, int64_t smCount, uint64_t memoryBytes);
Phrase adviceForDevice();

}  // namespace gpurr::inline traces
