// What must hold for any trace, tried on seeded random ones.
#include <random>

#include "analysis/sweep/split.h"
#include "replayer/simulator/simulator_backend.h"
#include "support/diagnostics.h"
#include "support/text.h"
#include "tests/replayer/simulator/scenarios.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"

namespace gpurr::test {
namespace {

constexpr uint32_t kSeeds = 150;

// Launches in up to four streams, each with a time that was measured alone.
class RandomScenarios {
 public:
  explicit RandomScenarios(uint32_t seed) : random_(seed) {}

  Trace next() {
    std::vector<std::string> launches(2 + below(5));
    for (size_t index = 0; index < launches.size(); ++index) {
      const uint32_t stream = below(4);
      const uint32_t cluster = below(5) == 0 ? 2 : 1;
      const uint32_t blocks = cluster * (1 + below(20U << below(9)));
      const uint32_t threads = 64U << below(5);
      const uint32_t sharedBytes = below(3) == 0 ? 12'000U << below(5) : 0;
      const uint32_t duration = 2000 + below(20'000U << below(7));
      launches[index] = format(R"({{"name": "k{}", "stream": {}, "high_priority": {}, "blocks": {}, "cluster": {},
                                    "threads": {}, "dynamic_shared": {}, "duration_ns": {}}})",
                               index, stream, stream == 3, blocks, cluster, threads, sharedBytes, duration);
    }
    return scenario(joined(launches));
  }

  std::string partition() {
    const uint32_t sms = 16 + 2 * below(58);
    return below(4) == 0 ? "all" : format("{}/{}", sms, sms % 4 == 0 ? "packed" : "spread");
  }

 private:
  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }

  std::mt19937 random_;
};

Trace inOneStream(Trace trace) {
  for (Operation& operation : trace.operations) operation.stream = {};
  return trace;
}

Sweep sweepOf(const Trace& trace, const SweepOptions& options) {
  return sweep(*sim::SimulatorBackend().load({{{&trace}}}), scopeOfTrace(trace), options);
}

std::string allText(const Notes& notes) { return joined(textsOf(notes), "\n"); }

}  // namespace

TEST_CASE("no kernel is faster beside other streams than alone") {
  const uint32_t seed = GENERATE(range(0U, kSeeds));
  RandomScenarios random(seed);
  const Trace trace = random.next();
  const std::string partition = random.partition();
  const Run together = simulate(planOf(trace, partition));
  const Trace serial = inOneStream(trace);
  const Run alone = simulate(planOf(serial, partition));
  for (uint64_t launch = 0; launch < trace.operations.size(); ++launch) {
    CAPTURE(seed, launch);
    CHECK(intervalOf(together, launch).duration() >= intervalOf(alone, launch).duration() - 2ns);
  }
}

TEST_CASE("no kernel is faster on a part of the GPU than it was measured on all of it") {
  const uint32_t seed = GENERATE(range(0U, kSeeds));
  RandomScenarios random(seed);
  const Trace trace = random.next();
  const Run run = simulate(planOf(trace, random.partition()));
  for (uint64_t launch = 0; launch < trace.operations.size(); ++launch) {
    CAPTURE(seed, launch);
    CHECK(intervalOf(run, launch).duration() >= intervalOf(trace.runs.front(), launch).duration() - 2ns);
  }
}

TEST_CASE("the order of traces side by side does not matter") {
  const uint32_t seed = GENERATE(range(0U, kSeeds / 3));
  CAPTURE(seed);
  RandomScenarios random(seed);
  const Trace first = random.next();
  const Trace second = seed % 3 == 0 ? first : random.next();
  const Plan one = planOf(first, random.partition());
  const Plan other = planOf(second, random.partition());
  const std::vector<MemberRuns> forwards = simulateSideBySide(std::array{one, other});
  const std::vector<MemberRuns> backwards = simulateSideBySide(std::array{other, one});
  // Nothing tells two copies in one partition apart.
  if (seed % 3 == 0 && one.run.sms == other.run.sms) return;
  CHECK(forwards[0].together.totals() == backwards[1].together.totals());
  CHECK(forwards[1].together.totals() == backwards[0].together.totals());
}

// A whole trace of several streams can gain, where a neighbour keeps its own kernels out of each other's way.
TEST_CASE("beside another trace, no kernel is faster than alone, nor is a trace of one stream") {
  const uint32_t seed = GENERATE(range(0U, kSeeds / 3));
  CAPTURE(seed);
  RandomScenarios random(seed);
  const Trace first = random.next();
  const Trace second = seed % 3 == 0 ? first : random.next();
  const std::string partition = random.partition();
  const Plan neighbour = planOf(second, random.partition());
  const Trace serial = inOneStream(first);
  const MemberRuns inTurn = simulateSideBySide(std::array{planOf(serial, partition), neighbour}).front();
  CHECK(inTurn.slowdown() >= 0.9999);
  const Run together = simulateSideBySide(std::array{planOf(first, partition), neighbour}).front().together;
  for (uint64_t launch = 0; launch < first.operations.size(); ++launch)
    CHECK(intervalOf(together, launch).duration() >= intervalOf(inTurn.alone, launch).duration() - 2ns);
}

TEST_CASE("in one stream, more SMs are never notably slower") {
  const uint32_t seed = GENERATE(range(0U, kSeeds / 3));
  CAPTURE(seed);
  const Sweep swept = sweepOf(inOneStream(RandomScenarios(seed).next()), {});
  std::map<std::string, Nanoseconds> fastest;
  for (const Sweep::Point& point : swept.points) {
    Nanoseconds& onFewer = fastest.try_emplace(point.layout, point.time).first->second;
    CHECK(ratioOf(point.time, onFewer) <= 1.05);
    onFewer = std::min(onFewer, point.time);
  }
  CHECK(swept.diagnostics.empty());
}

TEST_CASE("in several streams, a sweep names each partition that is notably slower than a smaller one") {
  uint32_t named = 0;
  for (uint32_t seed = 0; seed < kSeeds / 3; ++seed) {
    CAPTURE(seed);
    const Sweep swept = sweepOf(RandomScenarios(seed).next(), {.layouts = {"packed"}});
    const std::string notes = "\n" + allText(swept.diagnostics);
    Nanoseconds onFewer = Nanoseconds::max();
    for (const Sweep::Point& point : swept.points) {
      const bool isNamed = notes.find("\n" + point.partition + " is ") != std::string::npos;
      CHECK(isNamed == (ratioOf(point.time, onFewer) > 1.05));
      named += isNamed ? 1 : 0;
      onFewer = std::min(onFewer, point.time);
    }
  }
  CHECK(named > 0);
}

TEST_CASE("a kernel that a neighbour pushes into a second wave is named, and the expected error covers the loss") {
  const Trace trace = scenario(R"({"name": "k0", "stream": 1, "blocks": 100, "threads": 1024, "duration_ns": 1000000},
                                  {"name": "k1", "stream": 2, "blocks": 132, "threads": 128, "duration_ns": 1000000})");
  const Run crowded = simulate(planOf(trace, "108"));
  const Run onFewer = simulate(planOf(trace, "48"));
  REQUIRE(crowded.meanTotal() > onFewer.meanTotal());
  CHECK(crowded.info.expectedError > 1 - ratioOf(onFewer.meanTotal(), crowded.meanTotal()));
  CHECK_THAT(allText(crowded.info.notes), has("launch 1 (k1) takes") && has("later waves"));
  const Trace serial = inOneStream(trace);
  CHECK(simulate(planOf(serial, "108")).info.notes.empty());
}

TEST_CASE("a size that deadlocks is a row of a sweep") {
  const Trace scan = scenario(R"({"blocks": 64, "threads": 1024, "grid_barrier": true, "block_ns": 1000})");
  const Sweep swept = sweepOf(scan, {.layouts = {"packed"}, .target = parseTarget("1.1x")});
  CHECK_THAT(swept.points.front().obstacle.value(), has("deadlock"));
  CHECK(swept.points.at(swept.smallest.value()).partition == "32/packed");

  const Trace other = scenario(R"({"blocks": 8, "threads": 32, "block_ns": 1000})");
  const SplitSearch search = searchSplits(*sim::SimulatorBackend().load({{{&scan}, {&other}}, Protocol::sideBySide}),
                                          {.sizes = {16, 32}, .layouts = {"packed"}});
  CHECK_THAT(search.splits.at(0).obstacle.value(), has("deadlock"));
  CHECK(search.best == 1);
}

}  // namespace gpurr::test
