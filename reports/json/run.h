// The JSON fields that several reports share. Each function writes into an object that is already open.
#pragma once

#include "support/json_writer.h"
#include "traces/model/run.h"

namespace gpurr::reports {

void writeFields(JsonWriter& json, const Device& device);
void writeFields(JsonWriter& json, const RunInfo& run);

}  // namespace gpurr::reports
