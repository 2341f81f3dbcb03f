#include "analysis/compare/comparison.h"

#include <random>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"
#include "traces/model/recorded_times.h"

namespace gpurr::test {
namespace {

using Launches = std::vector<std::pair<std::string, Nanoseconds>>;

Trace replayOf(const Launches& launches, size_t repetitions = 5) {
  Sketch sketch;
  for (const auto& [name, duration] : launches) sketch.launch({.name = name, .duration = duration});
  Run& run = sketch.trace().runs.back();
  run.repetitions.resize(repetitions, Repetition(run.repetitions.front()));
  return sketch.trace();
}

Trace simulationOf(const Launches& launches) {
  Trace trace = replayOf(launches, 1);
  trace.runs.back().info.origin = RunOrigin::simulator;
  return trace;
}

Comparison compared(const Trace& before, const Trace& after, const Criteria& criteria = {}) {
  return compare(runOf(before), runOf(after), criteria);
}

const Comparison::Row& kernelOf(const Comparison& result, const std::string& name) {
  return result.kernels.at(std::ranges::find(result.kernels, name, &Comparison::Row::name) - result.kernels.begin());
}

std::string reasonsOf(const Comparison& result, const std::string& name) {
  std::string all;
  for (const Reason& reason : kernelOf(result, name).reasons) all += reason.describe() + "; ";
  return all;
}

// Thirty kernels of 3 to 90 us in a process that is shifted as a whole, with jitter and now and then an interruption.
Trace noisyReplay(std::mt19937& random, double slowdownOfKernel20 = 1) {
  std::normal_distribution<double> normal;
  Launches launches;
  for (int kernel = 0; kernel < 30; ++kernel) launches.emplace_back(format("k{}", kernel), 3us * (kernel + 1));
  Trace trace = replayOf(launches, 0);
  const double shift = 1 + 0.002 * normal(random);
  for (int repetition = 0; repetition < 20; ++repetition) {
    Repetition& times = trace.runs.back().repetitions.emplace_back();
    for (uint64_t id = 0; id < launches.size(); ++id) {
      const double time =
          static_cast<double>(launches[id].second.count()) * shift * (id == 20 ? slowdownOfKernel20 : 1);
      const double noise = 100 * normal(random) + (random() % 200 == 0 ? 30'000 : 0);
      times.set(OperationId{id}, {times.total(), times.total() + Nanoseconds(std::lround((time + noise) / 32) * 32)});
    }
  }
  return trace;
}

}  // namespace

TEST_CASE("kernels are listed with the largest change first, after those that fail") {
  const Comparison result = compared(replayOf({{"a", 10us}, {"b", 90us}, {"a", 10us}, {"gone", 5us}}),
                                     replayOf({{"new", 1us}, {"b", 40us}, {"a", 25us}, {"a", 25us}}));
  std::string order;
  for (const auto& row : result.kernels) order += format("{}:{}>{} ", row.name, row.before.count, row.after.count);
  CHECK(order == "a:2>2 b:1>1 gone:1>0 new:0>1 ");
  CHECK(result.kernels[0].change() == 30us);
  CHECK(result.before.total == 115us);
  CHECK(result.after.total == 91us);
}

TEST_CASE("for exact runs the verdict turns at the threshold") {
  const auto verdictFor = [](Nanoseconds after) {
    return compared(simulationOf({{"a", 100us}}), simulationOf({{"a", after}})).verdict;
  };
  CHECK(verdictFor(104'999ns) == Verdict::same);
  CHECK(verdictFor(95'001ns) == Verdict::same);
  CHECK(verdictFor(105'001ns) == Verdict::slower);
  CHECK(verdictFor(94'999ns) == Verdict::faster);
}

TEST_CASE("a total that may be over the threshold is inconclusive") {
  const Trace base = replayOf({{"a", 100us}});
  CHECK(compared(base, replayOf({{"a", 102us}})).verdict == Verdict::same);
  const Comparison once = compared(base, replayOf({{"a", 104'800ns}}, 1));
  CHECK(once.verdict == Verdict::inconclusive);
  CHECK_THAT(once.doubts.at(0).text(), has("the total moved by"));

  // Another process could be this much slower for each launch by chance, but not the same one.
  const Trace fast = replayOf(Launches(100, {"a", 2us}));
  const Trace slow = replayOf(Launches(100, {"a", 2150ns}));
  CHECK(compared(fast, slow).verdict == Verdict::inconclusive);
  CHECK(compared(fast, slow, {.isInterleaved = true}).verdict == Verdict::slower);

  Trace scattered = replayOf({{"a", 90us}}, 2);
  for (const Nanoseconds time : {108us, 130us, 140us})
    scattered.runs.back().repetitions.emplace_back().set({}, {0ns, time});
  CHECK(compared(base, scattered).verdict == Verdict::inconclusive);
}

TEST_CASE("noise raises no alarm, and hides no kernel that is 5% slower") {
  std::mt19937 random(1);
  std::map<Verdict, int> verdicts;
  int named = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Trace base = noisyReplay(random);
    ++verdicts[compared(base, noisyReplay(random), {.threshold = 0.03}).verdict];
    const Comparison slowed = compared(base, noisyReplay(random, 1.05), {.threshold = 0.03, .isInterleaved = true});
    if (slowed.verdict == Verdict::slower && slowed.kernels[0].name == "k20" && slowed.whole.verdict == Verdict::same)
      ++named;
  }
  CHECK(verdicts[Verdict::slower] <= 1);
  CHECK(verdicts[Verdict::inconclusive] <= 5);
  CHECK(named >= 95);
}

TEST_CASE("a change of a short kernel counts only beyond the absolute threshold") {
  const Trace base = simulationOf({{"long", 1ms}, {"short", 2us}});
  const Trace other = simulationOf({{"long", 1ms}, {"short", 2400ns}});
  CHECK(compared(base, other).verdict == Verdict::same);
  CHECK(compared(base, other, {.minChange = 300ns}).verdict == Verdict::slower);
}

TEST_CASE("a kernel that is launched more often is not for that reason slower") {
  const Comparison result =
      compared(replayOf({{"a", 10us}, {"b", 10us}, {"b", 10us}}), replayOf({{"a", 10us}, {"a", 10us}, {"b", 10us}}));
  CHECK(result.verdict == Verdict::same);
  CHECK(kernelOf(result, "a").change() == 10us);
}

TEST_CASE("a comparison that could pass by accident is inconclusive") {
  Trace base = replayOf({{"a", 100us}, {"b", 1us}});
  base.modules = {{.image = {1, {{1, 1}}}}};
  base.functions[0].module = ModuleId{0};
  Trace other = base;
  SECTION("a cut trace") { other.gaps.damage = "cut"; }
  SECTION("another backend") { other.runs.back().info.origin = RunOrigin::simulator; }
  SECTION("wrong results") { other.runs.back().info.memory = Verification{.allocations = {.different = 1}}; }
  SECTION("a launch that was not timed") { other.runs.back() = replayOf({{"a", 100us}}).runs.back(); }
  SECTION("changed code with borrowed times") {
    other.origin.kind = Origin::Kind::dryRun;
    CHECK(compared(base, other).verdict == Verdict::same);
    other.modules[0].image.pieces[0].low = 2;
    CHECK(compared(base, other, {.isStructureOnly = true}).verdict == Verdict::same);
  }
  const Comparison result = compared(base, other);
  CHECK(result.verdict == Verdict::inconclusive);
  CHECK(result.doubts.size() == 1);
}

TEST_CASE("different backends may be compared by their totals, if that is allowed") {
  const Trace base = replayOf({{"a", 100us}, {"b", 100us}});
  const Criteria allowed{.allowsMixedBackends = true};
  CHECK(compared(base, simulationOf({{"a", 150us}, {"b", 50us}}), allowed).verdict == Verdict::same);
  CHECK(compared(base, simulationOf({{"a", 150us}, {"b", 100us}}), allowed).verdict == Verdict::slower);

  Trace recording = replayOf({{"a", 2us}, {"b", 2us}}, 1);
  recording.runs.back().info.origin = RunOrigin::recording;
  const Trace withGaps = simulationOf({{"a", 2us + kGapBeforeKernel}, {"b", 2us + kGapBeforeKernel}});
  CHECK(compared(recording, withGaps, allowed).whole.change() == 0ns);
}

TEST_CASE("other GPUs, drivers, clocks and throttling are pointed out") {
  Trace base = replayOf({{"a", 100us}});
  base.runs.back().info.driverVersion = 12'080;
  base.runs.back().info.conditions.smClockMhz = 1980;
  Trace other = base;
  CHECK(compared(base, other).notes.empty());
  other.device.profile.name = "H200";
  other.runs.back().info.driverVersion = 13'000;
  other.runs.back().info.conditions = {.smClockMhz = 1400, .throttleReasons = 4};
  std::string notes;
  for (const std::string& note : textsOf(compared(base, other).notes)) notes += note;
  CHECK_THAT(notes, has("H200") && has("12.8 and CUDA 13.0") && has("1400 MHz") && has("power cap"));
}

TEST_CASE("a kernel's time is its median over the repetitions, beside its largest") {
  Trace trace = replayOf({{"a", 10us}}, 1);
  for (const Nanoseconds outlier : {900us, 12us}) trace.runs.back().repetitions.emplace_back().set({}, {0ns, outlier});
  CHECK(kernelTimes(trace, trace.runs.back()).at(0).time == 12us);
  const Comparison result = compared(trace, trace);
  CHECK(result.kernels.at(0).after.time == 12us);
  CHECK(result.kernels.at(0).after.tail.largest == 900us);
}

TEST_CASE("the reasons say what differs in a kernel's launches") {
  const Trace base = replayOf({{"a", 100us}, {"b", 100us}});
  Trace other = base;
  auto& launch = std::get<Launch>(other.operations[0].action);
  std::string expected;
  SECTION("grid") {
    launch.grid = {264, 2};
    expected = "grid 264 -> 264x2; waves 1 -> 2; ";
  }
  SECTION("registers") {
    other.functions[0].attributes = {{FunctionAttribute::registers, 64}, {FunctionAttribute::localBytes, 16}};
    expected = "registers 32 -> 64; spills and stack 0 B -> 16 B; occupancy 100% -> 50%; waves 1 -> 2; ";
  }
  SECTION("shared memory") {
    launch.dynamicSharedBytes = 4096;
    expected = "shared memory 0 B -> 4096 B; ";
  }
  SECTION("a partition for one kernel") {
    PlanRequest request;
    request.partitions.add(PartitionRules::Rule::Level::kernel, "a=sm:0-65");
    request.partitions.add(PartitionRules::Rule::Level::everything, "all");
    other.runs.back().info.grants = makePlan(other, other.device, request).run.grants;
    expected = "waves 1 -> 2; mask 132 SMs (0-131) -> 66 SMs (0-65); ";
  }
  const Comparison result = compared(base, other);
  CHECK(reasonsOf(result, "a") == expected);
  CHECK(reasonsOf(result, "b").empty());
}

TEST_CASE("the reasons say what differs in a kernel's QMD, placement and company") {
  Trace base = replayOf({{"a", 100us}, {"b", 100us}}, 1);
  LaunchShape shape = shapeOf(*base.operations[0].as<Launch>(), base.functions[0]);
  base.operations[0].qmds = {QmdLayout::hopper().encode(shape, 0x1000)};
  const auto on = [](std::vector<uint16_t> sms) {
    BlockPlacement blocks{{}, std::vector<Nanoseconds>(sms.size())};
    for (const uint16_t sm : sms) blocks.sms.push_back(SmId{sm});
    return blocks;
  };
  base.runs.back().placement[{}] = on({0, 1, 2, 3});
  Trace other = base;
  other.operations[0].qmds = {QmdLayout::hopper().encode(shape, 0x2000)};
  other.runs.back().placement[{}] = on({7, 5, 6, 4});
  CHECK(reasonsOf(compared(base, other), "a").empty());

  shape.registers = 40;
  other.operations[0].qmds = {QmdLayout::hopper().encode(shape, 0x2000)};
  other.runs.back().placement[{}] = on({0, 0, 0, 1});
  other.runs.back().repetitions[0].set(OperationId{1}, {50us, 150us});
  CHECK(reasonsOf(compared(base, other), "a") ==
        "the QMD's registers 32 -> 40; SMs used 4 -> 2; blocks on the busiest SM 1 -> 3; imbalance 1 -> 1.5; "
        "overlap with other streams 0% -> 50%; ");
}

TEST_CASE("the grouping decides which parts can fail") {
  Trace base = simulationOf({{"a", 10us}, {"b", 10us}, {"rest", 1ms}});
  Trace other = simulationOf({{"a", 15us}, {"b", 5us}, {"rest", 1ms}});
  CHECK(errorFrom([&] { compared(base, other, {.grouping = Grouping::range}); }).kind() == ErrorKind::badInput);
  base.ranges = other.ranges = {{.name = "both", .end = OperationId{2}}};
  CHECK(compared(base, other).verdict == Verdict::slower);
  CHECK(compared(base, other, {.grouping = Grouping::range}).verdict == Verdict::same);
  CHECK(compared(base, other, {.grouping = Grouping::stream}).verdict == Verdict::same);
  base.operations[0].stream = other.operations[0].stream = StreamId{1};
  CHECK(compared(base, other, {.grouping = Grouping::stream}).verdict == Verdict::slower);
}

TEST_CASE("by structure alone, times do not count and growth does") {
  const Criteria structure{.isStructureOnly = true};
  const Trace base = replayOf({{"a", 100us}});
  Trace other = replayOf({{"a", 900us}}, 0);
  CHECK(compared(base, other, structure).verdict == Verdict::same);
  CHECK_THAT(errorFrom([&] { compared(base, other); }).advice(), has("structure_only"));
  CHECK(compared(base, replayOf({{"a", 1us}, {"b", 1us}}), structure).whole.breaches.at(0) == "launches 1 -> 2");

  other.functions[0].attributes[FunctionAttribute::localBytes] = 8;
  CHECK(compared(base, other, structure).verdict == Verdict::worse);
  CHECK(compared(other, base, structure).verdict == Verdict::same);
  Criteria allowing = structure;
  allowing.limits.kernels = {{"a", {.resources = {{Resource::spillBytes, 8}}}}};
  CHECK(compared(base, other, allowing).verdict == Verdict::same);
}

TEST_CASE("a process in which even empty launches are slower is excused that much, unless its driver is another") {
  const auto replayIn = [](Nanoseconds emptyLaunch, Nanoseconds kernel, uint32_t driver = 13000) {
    Trace trace = replayOf(Launches(200, {"tiny", kernel}));
    trace.runs.back().info.conditions.emptyLaunch = emptyLaunch;
    trace.runs.back().info.driverVersion = driver;
    return trace;
  };
  const Criteria strict{.threshold = 0.03};
  const Trace base = replayIn(1800ns, 4000ns);
  CHECK(compared(base, replayIn(2050ns, 4250ns), strict).verdict == Verdict::same);
  CHECK(compared(base, replayIn(1800ns, 4250ns), strict).verdict == Verdict::slower);
  CHECK(compared(base, replayIn(2050ns, 4500ns), strict).verdict == Verdict::slower);
  CHECK(compared(base, replayIn(2050ns, 4250ns, 13010), strict).verdict == Verdict::slower);
  CHECK(compared(base, replayIn(1550ns, 4000ns), strict).verdict == Verdict::same);
}

}  // namespace gpurr::test
