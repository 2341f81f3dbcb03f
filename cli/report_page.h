// The page that `report` writes. Its markup, style and scripts are in page/.
#pragma once

#include "analysis/compare/comparison.h"
#include "analysis/sweep/curves.h"

namespace gpurr::cli {

struct Headline {
  std::string tone;  // a verdict's name, or "plain"
  std::string word;
  std::string detail;
  std::vector<std::string> grounds;
};

struct Report {
  Headline headline;
  std::vector<Measured> runs;  // one or two
  Comparison comparison;       // of the first with the last
  std::vector<Curve> curves;
};

std::string pageOf(const Report& report);

// Made by cmake/EmbedPage.cmake.
extern const std::string_view kPageTemplate;

}  // namespace gpurr::cli
