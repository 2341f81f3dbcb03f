#include "analysis/compare/alignment.h"

#include <random>

#include "analysis/compare/common_subsequence.h"
#include "support/text.h"
#include "tests/support/catch.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

// Of two traces with a launch for each word. For each kernel: its pairs, then what was removed and added.
std::string aligned(std::string_view before, std::string_view after) {
  const auto traceOf = [](std::string_view words) {
    Sketch sketch;
    for (const std::string_view name : split(words, ' ')) sketch.launch({.name = std::string(name)});
    return sketch.trace();
  };
  std::vector<std::string> groups;
  for (const Alignment::Group& group : align(runOf(traceOf(before)), runOf(traceOf(after))).groups) {
    std::string& text =
        groups.emplace_back(group.formerName.empty() ? group.name : group.formerName + ">" + group.name);
    for (const auto& [first, second] : group.pairs) text += format(" {}={}", number(first), number(second));
    for (const OperationId id : group.removed) text += format(" -{}", number(id));
    for (const OperationId id : group.added) text += format(" +{}", number(id));
    if (group.moved > 0) text += " moved";
  }
  return joined(groups);
}

size_t longestByTable(const std::vector<uint32_t>& first, const std::vector<uint32_t>& second) {
  std::vector<std::vector<size_t>> longest(first.size() + 1, std::vector<size_t>(second.size() + 1));
  for (size_t x = 0; x < first.size(); ++x) {
    for (size_t y = 0; y < second.size(); ++y)
      longest[x + 1][y + 1] =
          first[x] == second[y] ? longest[x][y] + 1 : std::max(longest[x][y + 1], longest[x + 1][y]);
  }
  return longest.back().back();
}

}  // namespace

TEST_CASE("launches are aligned around what was added, removed, renamed or reordered") {
  CHECK(aligned("a b c", "a x b") == "a 0=0, b 1=2, c -2, x +1");
  CHECK(aligned("a b c b", "b a b c b") == "a 0=1, b 1=2 3=4 +0, c 2=3");
  CHECK(aligned("a b c", "c a b") == "a 0=1, b 1=2, c 2=0 moved");
  CHECK(aligned("a old b a old b", "a new b a new b") == "a 0=0 3=3, b 2=2 5=5, old>new 1=1 4=4");
  CHECK(aligned("a mul add b", "a fused b") == "a 0=0, mul -1, add -2, b 3=2, fused +1");
  CHECK(aligned("_Z1fILi1EEvv a", "a _Z1fILi2EEvv") == "a 1=0, _Z1fILi1EEvv>_Z1fILi2EEvv 0=1 moved");
}

TEST_CASE("a common subsequence is the longest, or near it where the sequences have little in common") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const size_t most = trial < 290 ? 60 : 1500;
    std::array<std::vector<uint32_t>, 2> sides;
    for (std::vector<uint32_t>& side : sides) {
      side.resize(random() % most);
      std::ranges::generate(side, [&] { return static_cast<uint32_t>(random() % 4); });
    }
    const auto pairs = commonSubsequence(sides[0], sides[1]);
    const size_t longest = longestByTable(sides[0], sides[1]);
    REQUIRE(pairs.size() >= (most == 60 ? longest : longest * 2 / 3));
    REQUIRE(std::ranges::all_of(pairs, [&](auto pair) { return sides[0].at(pair.first) == sides[1].at(pair.second); }));
    REQUIRE(std::ranges::adjacent_find(pairs, [](auto one, auto next) {
              return one.first >= next.first || one.second >= next.second;
            }) == pairs.end());
  }
}

}  // namespace gpurr::test
