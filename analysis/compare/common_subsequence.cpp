#include "analysis/compare/common_subsequence.h"

#include <algorithm>
#include <tuple>

namespace gpurr::inline analysis {
namespace {

using Pairs = std::vector<std::pair<size_t, size_t>>;

constexpr int64_t kMostEdits = 128;
constexpr int64_t kUnreached = -1;

// Myers's greedy search, from a given point and for a bounded number of edits. A path with `edits` edits, of which
// `drops` leave out an element of the first sequence, stands at y = x + edits - 2 * drops in the second.
class Search {
 public:
  Search(std::span<const uint32_t> first, std::span<const uint32_t> second) : first_(first), second_(second) {}

  // Appends the matches of the path that gets furthest, and moves there. False at the end of either sequence.
  bool advance(Pairs& pairs) {
    if (first_.empty() || second_.empty()) return false;
    int64_t edits = 0;
    int64_t best = extend(edits);
    while (edits < kMostEdits && !isAtEnd(edits, best)) best = extend(++edits);
    appendPath(edits, best, pairs);

    const int64_t x = reach(edits, best);
    const int64_t y = x + edits - 2 * best;
    first_ = first_.subspan(x);
    second_ = second_.subspan(y);
    origin_ = {origin_.first + x, origin_.second + y};
    return true;
  }

 private:
  int64_t& reach(int64_t edits, int64_t drops) { return reach_[edits * (kMostEdits + 1) + drops]; }
  bool isAtEnd(int64_t edits, int64_t drops) {
    return reach(edits, drops) == std::ssize(first_) && reach(edits, drops) + edits - 2 * drops == std::ssize(second_);
  }

  // Where a path stands just after its last edit, and how many drops it had before that.
  std::pair<int64_t, int64_t> entry(int64_t edits, int64_t drops) {
    if (edits == 0) return {0, 0};
    int64_t byInsertion = drops < edits ? reach(edits - 1, drops) : kUnreached;
    if (byInsertion + edits - 2 * drops > std::ssize(second_)) byInsertion = kUnreached;
    const int64_t beforeDrop = drops > 0 ? reach(edits - 1, drops - 1) : kUnreached;
    const bool canDrop = beforeDrop != kUnreached && beforeDrop < std::ssize(first_);
    return canDrop && beforeDrop >= byInsertion ? std::pair(beforeDrop + 1, drops - 1) : std::pair(byInsertion, drops);
  }

  // Follows every path with that many edits as far as it matches. Returns the drops of the one that gets furthest.
  int64_t extend(int64_t edits) {
    int64_t best = 0;
    int64_t furthest = -1;
    for (int64_t drops = 0; drops <= edits; ++drops) {
      int64_t& x = reach(edits, drops) = entry(edits, drops).first;
      if (x == kUnreached) continue;
      int64_t y = x + edits - 2 * drops;
      for (; x < std::ssize(first_) && y < std::ssize(second_) && first_[x] == second_[y]; ++y) ++x;
      if (x + y > furthest) std::tie(furthest, best) = std::pair(x + y, drops);
    }
    return best;
  }

  void appendPath(int64_t edits, int64_t drops, Pairs& pairs) {
    const size_t earlier = pairs.size();
    for (; edits >= 0; --edits) {
      const auto [start, dropsBefore] = entry(edits, drops);
      for (int64_t x = reach(edits, drops) - 1; x >= start; --x)
        pairs.emplace_back(origin_.first + x, origin_.second + x + edits - 2 * drops);
      drops = dropsBefore;
    }
    std::reverse(pairs.begin() + earlier, pairs.end());
  }

  std::span<const uint32_t> first_;
  std::span<const uint32_t> second_;
  std::pair<size_t, size_t> origin_;
  std::vector<int64_t> reach_ = std::vector<int64_t>((kMostEdits + 1) * (kMostEdits + 1));
};

}  // namespace

Pairs commonSubsequence(std::span<const uint32_t> first, std::span<const uint32_t> second) {
  Pairs pairs;
  pairs.reserve(std::min(first.size(), second.size()));
  Search search(first, second);
  while (search.advance(pairs)) {
  }
  return pairs;
}

}  // namespace gpurr::inline analysis
