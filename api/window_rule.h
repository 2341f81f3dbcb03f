// Reads a rule for when to record, such as "launches:1000+500".
#pragma once

#include <string_view>

#include "recorder/channel/settings.h"

namespace gpurr::api {

WindowRule parseWindowRule(std::string_view text);

}  // namespace gpurr::api
