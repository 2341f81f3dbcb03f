// The phrases and cells that a comparison's formats share. Names in them are not yet escaped.
#pragma once

#include "analysis/compare/comparison.h"

namespace gpurr::reports {

// "full.gpurr: hw, partition all, NVIDIA H100"
std::string describe(const Comparison::Side& side);
// "slower (+12.0%, threshold 5%)"
std::string describeVerdict(const Comparison& result);
// "282 paired, 3 added"; empty if everything is paired and in order.
std::string describeEdits(const Comparison& result);
// "+5.1% (+4.6% to +5.6%)"
std::string describe(const Comparison::Shift& shift);
// "12 copies were added before attention (+85.0 us, +2.4% of the time, in NVTX range decode)"
std::vector<std::string> describeCauses(const Comparison& result);
// Added, removed or renamed, and then the reasons.
std::vector<std::string> explanationOf(const Comparison::Row& row);
// Why the row fails.
std::vector<std::string> failuresOf(const Comparison::Row& row);
// Why the comparison is inconclusive, or fails: a line for each doubt, and for each row up to `mostRows`.
std::vector<std::string> groundsOf(const Comparison& result, size_t mostRows, Spelling spelling);

struct Listing {
  struct Line {
    const Comparison::Row* row = nullptr;
    std::vector<std::string> cells;  // the name is the last
  };
  std::vector<std::string> headings;
  std::vector<Line> lines;
  size_t leftOut = 0;
};

// The total with the rows of the chosen grouping; under kernels, NVTX ranges too.
std::vector<Listing> listingsOf(const Comparison& result, size_t mostRows);

}  // namespace gpurr::reports
