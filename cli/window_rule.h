// Reads the argument of --window.
#pragma once

#include <string_view>

#include "recorder/channel/settings.h"

namespace gpurr {

WindowRule parseWindowRule(std::string_view text);

}  // namespace gpurr
