// What the top of the page says.
#pragma once

#include "api/report.h"

namespace gpurr::reports {

struct Headline {
  std::string tone;  // a verdict's name, or "plain"
  std::string word;
  std::string detail;
  std::vector<std::string> grounds;
};

Headline headlineOf(const api::Overview& overview, Spelling spelling);

}  // namespace gpurr::reports
