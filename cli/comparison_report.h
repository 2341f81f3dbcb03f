// A comparison in each of its formats. Every line is printable ASCII.
#pragma once

#include "analysis/compare/comparison.h"

namespace gpurr::cli {

void printAsTable(const Comparison& result, size_t mostRows);
std::vector<std::string> markdownOf(const Comparison& result, size_t mostRows);
std::vector<std::string> junitOf(const Comparison& result);
std::string jsonTextOf(const Comparison& result);

}  // namespace gpurr::cli
