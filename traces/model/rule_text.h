// Version 1 of the format spells partition rules as text, and JSON shows that text. Only this file writes or parses it.
#pragma once

#include "traces/model/run.h"

namespace gpurr::inline traces {

// Sets the text of a run and of its grants from their typed rules.
void writeRuleText(RunInfo& run);

// Sets the typed rules of a run that was stored without them, or clears `areRulesKnown`.
void parseRuleText(RunInfo& run);
// Where traces ran side by side, the text alone tells their grants apart by the traces' names.
void findMembersByName(RunInfo& run, const std::vector<std::string>& members);

}  // namespace gpurr::inline traces
