// Judges splits by the members' targets, and chooses among them. The answers are positions in SplitSearch::splits.
#pragma once

#include "analysis/sweep/split.h"

namespace gpurr::inline analysis {

// Whether it can run, and meets every target that there is.
bool meetsTargets(const SplitSearch::Split& split, const SplitSearch& search);
// The same, even if each time is too short by its expected error, which is a part of the true time.
bool meetsTargetsSafely(const SplitSearch::Split& split, const SplitSearch& search);

// Among those that meet the targets: with one target, the fastest for the other member; with two, the one with the
// most room below both; with none, the best for whichever member suffers more.
std::optional<size_t> bestSplit(const SplitSearch& search);
std::optional<size_t> bestSafeSplit(const SplitSearch& search);
// Among those whose sizes a driver can give to two green contexts; a safe one if there is one.
std::optional<size_t> bestSplitForGreenContexts(const SplitSearch& search);
// The one that misses its targets by least.
std::optional<size_t> closestSplit(const SplitSearch& search);

}  // namespace gpurr::inline analysis
