// What saving memory cost a recorded program, and the report of a trigger that waits for its traces.
#pragma once

#include "api/record.h"
#include "support/json_writer.h"

namespace gpurr::reports {

// As lines or fields of a trace's report.
void writeLines(Sink& out, std::span<const Saving> savings);
void writeFields(JsonWriter& json, std::span<const Saving> savings);

void writeText(Sink& out, const std::vector<WrittenTrace>& traces);
void writeJson(Sink& out, const std::vector<WrittenTrace>& traces);

}  // namespace gpurr::reports
