// The reports on the ranks of a job.
#pragma once

#include "api/group.h"
#include "support/json_writer.h"
#include "support/sink.h"

namespace gpurr::reports {

void writeText(Sink& out, const GroupSummary& summary);
void writeJson(Sink& out, const GroupSummary& summary);

void writeText(Sink& out, const api::ReplayedGroup& replayed);
void writeJson(Sink& out, const api::ReplayedGroup& replayed);

// To go with the comparison of the one rank that is shown.
void writeRanks(Sink& out, const GroupComparison& compared);
void writeRanks(JsonWriter& json, const GroupComparison& compared);

}  // namespace gpurr::reports
