// Makes a trace of one GPU's part of a PyTorch profile.
#pragma once

#include "traces/import/import.h"
#include "traces/import/profile_events.h"

namespace gpurr::inline traces {

// `root` is the file without its events.
Imported traceOfProfile(ProfileEvents events, const JsonValue& root, const ImportOptions& options);

}  // namespace gpurr::inline traces
