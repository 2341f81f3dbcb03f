// What a caller can set, for a Phrase to name.
#pragma once

#include "support/phrase.h"

namespace gpurr {

enum class Option : uint8_t {
#define GPURR_OPTION(enumerator, name) enumerator,
#include "support/options.def"
#undef GPURR_OPTION
};

// In snake case.
std::string_view nameOf(Option option);
std::optional<Option> optionNamed(std::string_view name);

}  // namespace gpurr
