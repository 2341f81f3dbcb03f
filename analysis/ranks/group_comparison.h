// Compares two jobs rank by rank.
#pragma once

#include "analysis/compare/traces.h"
#include "analysis/ranks/group.h"

namespace gpurr::inline analysis {

struct GroupComparison {
  GroupSummary before;
  GroupSummary after;
  std::vector<Verdict> verdicts;  // in the order of the ranks
  // A slow rank makes the others slow too, since they wait for it. So of those with the worst verdict, this is the one
  // whose own work grew most. Its verdict is the group's.
  size_t shown = 0;
  Comparison comparison;
};

// Throws unless both have the same ranks.
GroupComparison compareGroups(const Group& before, const Group& after, RunChoice runs, const Criteria& criteria);

}  // namespace gpurr::inline analysis
