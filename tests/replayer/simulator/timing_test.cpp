#include "gpu/device_file.h"
#include "replayer/calibration.h"
#include "replayer/simulator/constants.h"
#include "tests/replayer/simulator/scenarios.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

Nanoseconds totalOn(const Trace& trace, const std::string& partition) {
  return simulate(planOf(trace, partition)).meanTotal();
}

// One streaming kernel, as measured on a partition.
Trace measured(Nanoseconds duration, const std::string& partition = "all") {
  Sketch sketch;
  sketch.launch({.blocks = 100'000, .threads = 128, .duration = duration});
  if (partition != "all") {
    sketch.trace().runs.front().info.partition = partition;
    sketch.trace().runs.front().info.sms = onH100(partition).sms();
  }
  return sketch.trace();
}

Trace calibrated(Nanoseconds on32Sms) {
  Trace trace = measured(1000us);
  trace.runs.push_back(runsTakenFrom(measured(on32Sms, "32/packed"), trace).at(0));
  return trace;
}

std::vector<MemberRuns> sideBySide(const Plan& first, const Plan& second, Placement placement = Placement::omit) {
  return simulateSideBySide(std::array{first, second}, placement);
}

}  // namespace

TEST_CASE("on the whole GPU the simulator gives back the measured time, whatever the shape") {
  Sketch sketch;
  const uint32_t blocks = GENERATE(8, 136, 264, 272, 100'000);
  const uint32_t threads = GENERATE(32, 256, 1024);
  const uint32_t cluster = GENERATE(1, 2, 8);
  const Nanoseconds duration = GENERATE(900ns, 77'777ns);
  sketch.launch({.blocks = blocks, .threads = threads, .cluster = cluster, .duration = duration});
  const Run run = simulate(sketch.plan(), Placement::keep);
  CHECK(run.meanTotal() == duration);
  CHECK(run.placement.at(OperationId{0}).sms.size() == blocks);
}

TEST_CASE("a recording's durations get back the gap and the early start that they leave out, and are trusted less") {
  Trace trace = measured(10us);
  trace.runs.front().info.origin = RunOrigin::recording;
  CHECK(totalOn(trace, "all") == 11'250ns + Nanoseconds(std::llround(sim::Constants().launchLead)));
  CHECK(simulate(planOf(trace)).info.expectedError > simulate(planOf(measured(10us))).info.expectedError);
}

TEST_CASE("a kernel that never needed the SMs does not miss them") {
  Sketch sketch;
  sketch.launch({.blocks = 20, .duration = 50us});
  CHECK(totalOn(sketch.trace(), "44") == 50us);
  CHECK(totalOn(sketch.trace(), "4") > 100us);
}

TEST_CASE("a second run tells a kernel that is bound by memory from one that is bound by its SMs") {
  const Trace byMemory = calibrated(1300us);
  const Trace bySms = calibrated(4000us);
  CHECK(totalOn(byMemory, "32/packed") == 1300us);
  CHECK(totalOn(byMemory, "66") < 1050us);
  CHECK(totalOn(byMemory, "8") > 3500us);
  CHECK(totalOn(bySms, "66") > 1850us);

  const RunInfo guessed = simulate(planOf(measured(1000us), "66")).info;
  const RunInfo fitted = simulate(planOf(bySms, "66")).info;
  CHECK((fitted.isCalibrated && !guessed.isCalibrated));
  CHECK(fitted.expectedError < guessed.expectedError);
}

TEST_CASE("a slowdown that no calibrating run has shown is trusted less than one that continues a trend") {
  const Trace flat = calibrated(1000us);
  const Trace steep = calibrated(4000us);
  const auto errorOn = [](const Trace& trace, const std::string& partition) {
    return simulate(planOf(trace, partition)).info.expectedError;
  };
  CHECK(errorOn(flat, "8") > 2 * errorOn(steep, "8"));
  CHECK(errorOn(flat, "66") < 0.1);
}

TEST_CASE("a kernel that was measured only on a few SMs gets faster on more") {
  const Trace trace = measured(1000us, "32/packed");
  CHECK(totalOn(trace, "32/packed") == 1000us);
  CHECK(totalOn(trace, "all") < 500us);
}

TEST_CASE("runs that were simulated or paced do not calibrate") {
  Trace trace = calibrated(4000us);
  RunInfo& second = trace.runs.back().info;
  GENERATE(true, false) ? void(second.conditions.isPaced = true) : void(second.origin = RunOrigin::simulator);
  CHECK(totalOn(trace, "66") == totalOn(measured(1000us), "66"));
}

TEST_CASE("calibration gives the whole GPU to a kernel that needs it, and the simulator knows") {
  Sketch sketch;
  sketch.launch({.name = "wide*", .cooperative = true});
  sketch.launch({.name = "plain", .blocks = 2640});
  Trace& trace = sketch.trace();
  const Plan plan = makePlan(trace, trace.device, calibrationRequest(trace, "32/packed"));
  CHECK(plan[plan.steps[0].partition].smCount() == 132);

  Run second{plan.run, {Repetition()}};
  second.info.origin = RunOrigin::hardware;
  second.repetitions[0].set(OperationId{0}, {0us, 90us});
  second.repetitions[0].set(OperationId{1}, {90us, 390us});
  trace.runs.push_back(second);
  CHECK(totalOn(trace, "all") == 90us + KernelSketch().duration);
  CHECK(simulate(plan).meanTotal() == 390us);
}

TEST_CASE("runs of other work, or of another GPU, are not taken") {
  Sketch other;
  other.launch({.blocks = 7, .threads = 128});
  CHECK_THROWS_WITH(runsTakenFrom(other.trace(), measured(1ms)), has("has 7 blocks of 128 threads"));
  other.launch();
  CHECK_THROWS_WITH(runsTakenFrom(other.trace(), measured(1ms)), has("has 2 launches"));
  Trace elsewhere = measured(1ms);
  elsewhere.device = loadDevice("a100");
  CHECK_THROWS_WITH(runsTakenFrom(elsewhere, measured(1ms)), has("no run that was measured on NVIDIA H100"));
}

TEST_CASE("kernels that were measured side by side are not slowed twice") {
  Sketch sketch;
  for (const uint32_t stream : {1, 2}) sketch.launch({.stream = stream, .blocks = 26'400});
  for (const uint64_t launch : {0, 1}) sketch.trace().runs[0].repetitions[0].set(OperationId{launch}, {0ms, 2ms});
  CHECK(totalOn(sketch.trace(), "all") / 1.0ms == Approx(2).epsilon(0.02));
}

TEST_CASE("streams that take turns on the same SMs take as long as their kernels do in a row") {
  Sketch sketch;
  for (int64_t launch = 0; launch < 36; ++launch) {
    const OperationId id =
        sketch.launch({.stream = static_cast<uint32_t>(1 + launch % 3), .blocks = 4096, .threads = 256});
    sketch.trace().runs[0].repetitions[0].set(id, {launch * 200us, launch * 200us + 50us});
  }
  Trace inOneStream = sketch.trace();
  for (Operation& operation : inOneStream.operations) operation.stream = StreamId{1};
  for (const std::string partition : {"16", "40", "66", "96", "all"}) {
    CAPTURE(partition);
    CHECK(totalOn(sketch.trace(), partition) / 1.0ms == Approx(totalOn(inOneStream, partition) / 1.0ms).epsilon(0.1));
  }
}

TEST_CASE("traces in disjoint partitions share only bandwidth") {
  const auto slowdownOf = [](const Trace& trace) {
    return sideBySide(planOf(trace, "sm:0-65"), planOf(trace, "sm:66-131"))[0].slowdown();
  };
  CHECK(slowdownOf(calibrated(1100us)) > 1.6);
  CHECK(slowdownOf(calibrated(4100us)) < 1.2);
  CHECK(slowdownOf(scenario(R"({"blocks": 2640, "threads": 1024, "block_ns": 1000000})")) == Approx(1).epsilon(1e-3));
}

TEST_CASE("traces on the same SMs take turns, the urgent one first, while the short one loops") {
  const Trace bulk = scenario(R"({"blocks": 26400, "threads": 1024, "block_ns": 10000})");
  const Trace brief = scenario(R"({"blocks": 264, "threads": 1024, "block_ns": 10000})");
  CHECK(sideBySide(planOf(bulk), planOf(brief))[1].slowdown() > 50);
  const std::vector<MemberRuns> runs = sideBySide(planOf(bulk), planOf(brief, {}, {.priority = -1}), Placement::keep);
  CHECK(runs[0].slowdown() == Approx(2).epsilon(0.02));
  CHECK(runs[1].slowdown() == Approx(2).epsilon(0.02));
  CHECK(runs[1].together.placement.at(OperationId{0}).sms.size() == 264);
}

TEST_CASE("a trace that an urgent one starves for ever is a finding, and a loop without end is refused") {
  const Trace hog = scenario(R"({"name": "hog", "blocks": 100, "threads": 1024, "block_ns": 10000})");
  const Trace other = scenario(R"({"name": "hog", "blocks": 100, "threads": 1024, "block_ns": 10000},
                                  {"name": "hog", "blocks": 100, "threads": 1024, "block_ns": 1000, "stream": 1})");
  const Trace starved = scenario(R"({"name": "starved", "blocks": 4, "threads": 1024, "block_ns": 1000})");
  const std::array plans = {planOf(hog, "2", {.priority = -1}), planOf(other, "2", {.priority = -1}),
                            planOf(starved, "2")};
  CHECK_THROWS_WITH(simulateSideBySide(plans), has("deadlock: launch 0 (starved)") && has("(hog)"));

  const Trace endless = scenario(R"({"blocks": 1, "threads": 32, "block_ns": 100000000000, "count": 10})");
  CHECK_THROWS_WITH(sideBySide(planOf(starved), planOf(endless)), has("more than the limit"));
}

TEST_CASE("another GPU changes the waves, and says that times are not carried over") {
  const Trace trace = scenario(R"({"blocks": 264, "threads": 1024, "block_ns": 1000})");
  const Run run = simulate(makePlan(trace, loadDevice("t4"), {}), Placement::keep);
  CHECK(run.meanTotal() == 7us);
  CHECK(run.info.expectedError == 0);
  CHECK_THAT(run.info.notes.back().text(), has("times are not carried across GPUs"));
  const Trace clustered = scenario(R"({"blocks": 8, "threads": 32, "cluster": 2, "block_ns": 1000})");
  CHECK_THROWS_WITH(simulate(makePlan(clustered, loadDevice("a100"), {})), has("runs in clusters"));
}

TEST_CASE("a trace without times is refused, not made up") {
  Trace trace = measured(1ms);
  trace.runs.front().repetitions.clear();
  CHECK_THROWS_WITH(totalOn(trace, "all"), has("no measured times"));
}

}  // namespace gpurr::test
