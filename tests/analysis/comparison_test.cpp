#include "analysis/comparison.h"

#include "tests/support/catch.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

Trace replayOf(const std::vector<std::pair<std::string, Nanoseconds>>& launches) {
  Sketch sketch;
  for (const auto& [name, duration] : launches) sketch.launch({.name = name, .duration = duration});
  return sketch.trace();
}

}  // namespace

TEST_CASE("kernels are paired by name, with the largest change first") {
  const Comparison result = compare(replayOf({{"a", 10us}, {"b", 90us}, {"a", 10us}, {"gone", 5us}}),
                                    replayOf({{"new", 1us}, {"b", 40us}, {"a", 25us}, {"a", 25us}}), 0.05);
  std::string order;
  for (const auto& [name, before, after] : result.kernels)
    order += format("{}:{}>{} ", name, before.count, after.count);
  CHECK(order == "b:1>1 a:2>2 gone:1>0 new:0>1 ");
  CHECK(result.kernels[1].change() == 30us);
  CHECK(result.before.total == 115us);
  CHECK(result.after.total == 91us);
}

TEST_CASE("the verdict turns at the threshold") {
  const auto verdictFor = [](Nanoseconds after) {
    return compare(replayOf({{"a", 100us}}), replayOf({{"a", after}}), 0.05).verdict;
  };
  CHECK(verdictFor(104us) == Verdict::same);
  CHECK(verdictFor(96us) == Verdict::same);
  CHECK(verdictFor(106us) == Verdict::slower);
  CHECK(verdictFor(94us) == Verdict::faster);
}

TEST_CASE("a comparison that could pass by accident is inconclusive") {
  const Trace base = replayOf({{"a", 100us}});
  Trace other = base;
  SECTION("a cut trace") { other.gaps.damage = "cut"; }
  SECTION("another backend") { other.runs.back().info.backend = Backend::simulator; }
  SECTION("wrong results") { other.runs.back().info.memory = Verification{.allocations = {.different = 1}}; }
  const Comparison result = compare(base, other, 0.05);
  CHECK(result.verdict == Verdict::inconclusive);
  CHECK(result.doubts.size() == 1);
}

TEST_CASE("a kernel's time is its median over the repetitions") {
  Trace trace = replayOf({{"a", 10us}});
  for (const Nanoseconds outlier : {900us, 12us}) trace.runs.back().repetitions.emplace_back().set({}, {0ns, outlier});
  CHECK(kernelTimes(trace, trace.runs.back()).at(0).time == 12us);
}

}  // namespace gpurr::test
