// Durations, sizes and percentages as people read and type them.
#pragma once

#include <string>
#include <string_view>

#include "support/basics.h"

namespace gpurr {

std::string formatDuration(Nanoseconds duration);  // "2.92 ms"
std::string formatSize(uint64_t bytes);            // "496 MiB"

Nanoseconds parseDuration(std::string_view text);  // "200ms", "1.5s"
uint64_t parseSize(std::string_view text);         // "512", "64M", "1.5GiB"
double parsePercentage(std::string_view text);     // "5%" gives 0.05

}  // namespace gpurr
