#include "replayer/simulator/simulator.h"

#include <cmath>
#include <numeric>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

// A sketch's default kernel is this latency and one wave of 100 us.
constexpr Nanoseconds kLatency = 2500ns;

// With fewer SMs competing for memory, each wave is somewhat shorter.
bool isAbout(Nanoseconds time, Nanoseconds wavesOnWholeGpu, int sms) {
  const auto expected = kLatency + wavesOnWholeGpu * std::pow(sms / 132.0, 0.125);
  return std::abs((time - expected).count()) < 2 + 1e-12 * expected.count();
}

Interval intervalOf(const Run& run, OperationId operation) { return (*run.typical())[operation].value(); }

Run simulateByStream(Sketch& sketch, const std::vector<std::string>& rules) {
  PlanRequest request;
  for (const std::string& rule : rules) request.partitions.add(PartitionRules::Rule::Level::stream, rule);
  return simulate(makePlan(sketch.trace(), h100(), request), Placement::keep);
}

}  // namespace

TEST_CASE("on the whole GPU the simulator gives back the measured time, whatever the shape") {
  Sketch sketch;
  const uint32_t blocks = GENERATE(8, 136, 264, 272, 100'000);
  const uint32_t threads = GENERATE(32, 256, 1024);
  const uint32_t cluster = GENERATE(1, 2, 8);
  sketch.launch({.blocks = blocks, .threads = threads, .cluster = cluster, .duration = 77'777ns});
  CHECK(simulate(sketch.plan()).typical()->total() == 77'777ns);
}

TEST_CASE("a recording's durations get back the gap that they leave out") {
  Sketch sketch;
  sketch.launch({.duration = 10us});
  sketch.trace().runs.front().info.backend = Backend::recording;
  CHECK(simulate(sketch.plan()).typical()->total() == 11'250ns);
}

TEST_CASE("a smaller partition takes more waves, unless the kernel never needed the SMs") {
  Sketch sketch;
  const OperationId wide = sketch.launch();
  const OperationId narrow = sketch.launch({.blocks = 20});
  const Run run = simulate(sketch.plan("44"));
  CHECK(isAbout(intervalOf(run, wide).duration(), 300us, 44));
  CHECK(intervalOf(run, narrow).start == intervalOf(run, wide).end);
  CHECK(intervalOf(run, narrow).duration() == kLatency + 100us);
}

TEST_CASE("streams overlap where there is room, and events order them") {
  Sketch sketch;
  sketch.launch({.stream = 1, .blocks = 132});
  const bool ordered = GENERATE(false, true);
  if (ordered) {
    sketch.add(RecordEvent{}, 1);
    sketch.add(WaitForEvent{}, 2);
  }
  sketch.launch({.stream = 2, .blocks = 132});
  CHECK(simulate(sketch.plan()).typical()->total() == (ordered ? 2 : 1) * (kLatency + 100us));
}

TEST_CASE("a later kernel waits for an earlier one to be dispatched, unless it is more urgent") {
  Sketch sketch;
  const OperationId bulk = sketch.launch({.stream = 1, .blocks = 2640, .duration = kLatency + 1000us});
  const uint32_t stream = GENERATE(2, 3);
  sketch.add(Fill{{}, {10'000'000}}, stream);  // delays it into the first wave
  const OperationId late = sketch.launch({.stream = stream});
  const Run run = simulate(sketch.plan());
  CHECK(intervalOf(run, late).end == kLatency + (stream == 3 ? 200us : 1100us));
  CHECK(intervalOf(run, bulk).end == kLatency + (stream == 3 ? 1100us : 1000us));
}

TEST_CASE("kernels in disjoint partitions do not delay each other") {
  Sketch sketch;
  const OperationId first = sketch.launch({.stream = 1, .blocks = 2640, .duration = kLatency + 1000us});
  const OperationId second = sketch.launch({.stream = 2});
  const Run run = simulateByStream(sketch, {"1=sm:0-65", "2=sm:66-131"});
  CHECK(isAbout(intervalOf(run, first).end, 2000us, 66));
  CHECK(isAbout(intervalOf(run, second).end, 200us, 66));
}

TEST_CASE("a cooperative kernel starts only when all its blocks can") {
  Sketch sketch;
  sketch.launch({.stream = 1, .blocks = 2});
  const OperationId cooperative = sketch.launch({.stream = 2, .cooperative = true});
  const BlockPlacement blocks = simulate(sketch.plan(), Placement::keep).placement.at(cooperative);
  CHECK(blocks.starts == std::vector(264, kLatency + 100us));
}

TEST_CASE("placement accounts for every block, inside the partition and evenly") {
  Sketch sketch;
  const OperationId plain = sketch.launch({.blocks = 1005, .threads = 256});
  const Plan plan = sketch.plan("sm:10-19");
  const Run run = simulate(plan, Placement::keep);
  std::vector<uint64_t> expected(132);
  std::fill_n(&expected[10], 5, 101);
  std::fill_n(&expected[15], 5, 100);
  CHECK(run.placement.at(plain).blocksPerSm(132) == expected);
  CHECK(std::ranges::is_sorted(run.placement.at(plain).starts));

  const Run without = simulate(plan);
  CHECK(without.placement.empty());
  CHECK(without.repetitions == run.repetitions);
}

TEST_CASE("clusters stay within GPCs, and off those too small for them") {
  Sketch sketch;
  const OperationId clustered = sketch.launch({.blocks = 800, .cluster = 8});
  const std::vector<uint64_t> blocks =
      simulate(sketch.plan(), Placement::keep).placement.at(clustered).blocksPerSm(132);
  CHECK(std::reduce(blocks.begin(), blocks.end()) == 800);
  for (const Topology::Gpc& gpc : h100().topology.gpcs()) {
    uint64_t inGpc = 0;
    for (const SmId sm : gpc) inGpc += blocks[number(sm)];
    CHECK(inGpc % 8 == 0);
    CHECK((inGpc == 0) == (gpc.size() < 8));
  }
}

TEST_CASE("the work of a simulation does not grow with its blocks") {
  Sketch sketch;
  for (int launch = 0; launch < 1000; ++launch) sketch.launch({.blocks = 264 * 8'000'000, .duration = kLatency + 8s});
  CHECK(isAbout(simulate(sketch.plan("66")).typical()->total() / 1000, 16s, 66));
  CHECK_THROWS_WITH(simulate(sketch.plan(), Placement::keep), has("--placement is limited"));
}

TEST_CASE("a trace without times is refused, not made up") {
  Sketch sketch;
  sketch.launch();
  sketch.trace().runs.front().repetitions.clear();
  CHECK_THROWS_WITH(simulate(sketch.plan()), has("no measured times"));
}

}  // namespace gpurr::test
