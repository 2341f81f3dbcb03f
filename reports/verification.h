// How a replay's results compare with the recording's, in words and in JSON.
#pragma once

#include "support/json_writer.h"
#include "traces/model/run.h"

namespace gpurr::reports {

// "verified: 4 of 4 allocations identical"
std::string describe(const Verification& memory);

// Into the run's object.
void writeFields(JsonWriter& json, const Verification& memory, const Notes& notes);

}  // namespace gpurr::reports
