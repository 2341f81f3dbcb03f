// Reads the values of options, as every front end takes them. Each throws if the text is not such a value.
#pragma once

#include "analysis/compare/comparison.h"
#include "api/backends.h"

namespace gpurr::api {

BackendChoice::Kind parseBackend(const std::string& text);
Mechanism parseMechanism(const std::string& text);
uint32_t parseRepetitions(const std::string& text);
Nanoseconds parseWatchdog(const std::string& text);
Pace parsePace(const std::string& text);
double parseScale(std::string_view text);
Grouping parseGrouping(const std::string& text);
// Of a sweep.
std::vector<uint32_t> parseSizes(const std::string& text);
std::vector<std::string> parseLayouts(const std::string& text);

}  // namespace gpurr::api
