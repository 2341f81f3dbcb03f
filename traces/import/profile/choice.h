// Chooses the part of a profile that becomes a trace: one process on one GPU.
#pragma once

#include "traces/import/import.h"
#include "traces/import/profile/events.h"

namespace gpurr::inline traces {

struct ChosenPart {
  ProcessEvents events;
  int64_t gpu = 0;
};

// Takes the busiest that the options allow, and notes what else there was.
ChosenPart choosePart(ProfileEvents& profile, const ImportOptions& options, Notes& notes);

}  // namespace gpurr::inline traces
