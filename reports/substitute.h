// The reports of `replay` with substitutes, beside those of a comparison.
#pragma once

#include "api/substitute.h"
#include "support/json_writer.h"

namespace gpurr::reports {

// One line, as in "16 of 16 launches within the tolerance; largest error 0.0039 as bf16".
std::string describe(const OutputCheck& outputs);
// The field `outputs`.
void writeOutputs(JsonWriter& json, const std::optional<OutputCheck>& outputs);

void writeText(Sink& out, const api::Ranking& ranking);
void writeJson(Sink& out, const api::Ranking& ranking);

}  // namespace gpurr::reports
