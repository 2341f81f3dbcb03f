// Records as Cap'n Proto messages.
#pragma once

#include <optional>
#include <span>

#include "traces/model/record.h"

namespace gpurr::inline traces {

// Messages are made of aligned 64-bit words.
using Words = std::vector<uint64_t>;

void appendMessage(Words& words, const Record& record);

// Decodes the first message and drops it from `words`. Gives nothing for a record that this build does not know.
std::optional<Record> takeMessage(std::span<const uint64_t>& words);

}  // namespace gpurr::inline traces
