// The sentences for causes. They set a cause's kind and text.
#pragma once

#include "analysis/compare/comparison.h"

namespace gpurr::inline analysis {

// Work without a counterpart, at one place between paired work. Names are those of the alignment's groups.
struct Replacement {
  std::vector<std::string> removed;
  std::vector<std::string> added;
  std::string next;  // the paired work that follows, where nothing was removed; empty at the end

  auto operator<=>(const Replacement&) const = default;
};

Comparison::Cause causeOf(const Replacement& replacement, uint64_t places);
// For a kernel, copy or fill that both sides have.
Comparison::Cause causeOf(const Comparison::Row& row);
// Whether its launches differ in nothing but the SMs that they ran on.
bool onlyRanElsewhere(const Comparison::Row& row);
const Reason* reasonIn(const Comparison::Row& row, std::string_view what);
std::string nameInSentence(const std::string& symbol);

}  // namespace gpurr::inline analysis
