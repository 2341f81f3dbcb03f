// What two sequences share, in order.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace gpurr::inline analysis {

// Pairs of positions with equal values, ascending. It is the longest such list unless the sequences differ in hundreds
// of places. Then it is joined from the longest lists of shorter pieces, so that the time stays linear.
std::vector<std::pair<size_t, size_t>> commonSubsequence(std::span<const uint32_t> first,
                                                         std::span<const uint32_t> second);

}  // namespace gpurr::inline analysis
