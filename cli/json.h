// JSON output, and the shapes that several commands share.
#pragma once

#include <nlohmann/json.hpp>

#include "traces/model/run.h"

namespace gpurr::cli {

using Json = nlohmann::ordered_json;

// On one line and in ASCII; bytes that are not UTF-8 become replacement characters.
std::string serialise(const Json& json);
void printJson(const Json& json);

Json jsonOf(const Device& device);
Json jsonOf(const RunInfo& run);

}  // namespace gpurr::cli
