// What a prediction rests on, and what a simulation says about that.
#include <nlohmann/json.hpp>

#include "replayer/simulator/reach.h"
#include "support/text.h"
#include "tests/replayer/simulator/scenarios.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

constexpr DeviceAddress kBuffer{0x7f00'0000'0000};

Bytes pointersTo(const std::vector<DeviceAddress>& addresses) {
  const ByteView bytes = std::as_bytes(std::span(addresses));
  return {bytes.begin(), bytes.end()};
}

// A kernel of 1 ms whose one argument points to a buffer of that size.
Trace reaching(uint64_t bytes) {
  Sketch sketch;
  sketch.launch({.blocks = 100'000, .threads = 128, .duration = 1ms});
  sketch.trace().allocations.push_back({.range = {kBuffer, bytes}, .atWindowStart = true});
  std::get<Launch>(sketch.trace().operations[0].action).arguments = pointersTo({kBuffer});
  return sketch.trace();
}

// Launches of one graph of one node, as a recording has them.
Trace recordedGraph(const std::vector<Interval>& launches) {
  Sketch sketch;
  Repetition times;
  for (const Interval& interval : launches) {
    times.set(sketch.add(GraphLaunch{}), interval);
    const OperationId node = sketch.launch();
    sketch.trace().operations[number(node)].isGraphNode = true;
  }
  sketch.trace().runs = {{{.origin = RunOrigin::recording}, {times}}};
  return sketch.trace();
}

}  // namespace

TEST_CASE("a launch reaches from each pointer to the end of its allocation, while that lives") {
  Sketch sketch;
  Trace& trace = sketch.trace();
  trace.allocations = {{.range = {kBuffer, 1000}, .atWindowStart = true}, {.range = {kBuffer + 4096, 500}}};
  const auto launch = [&] {
    const OperationId id = sketch.launch();
    std::get<Launch>(trace.operations.back().action).arguments =
        pointersTo({kBuffer + 900, DeviceAddress{7}, kBuffer + 200, kBuffer + 1000, kBuffer + 4096});
    return number(id);
  };
  const uint64_t before = launch();
  sketch.add(Allocate{AllocationId{1}});
  const uint64_t during = launch();
  sketch.add(Free{AllocationId{0}});
  const uint64_t after = launch();
  const std::vector<float> bytes = sim::bytesInReach(trace);
  CHECK(bytes[before] == 800);
  CHECK(bytes[during] == 1300);
  CHECK(bytes[after] == 500);
}

TEST_CASE("a buffer ends where another launch's begins, since frameworks cut many from one allocation") {
  Sketch sketch;
  Trace& trace = sketch.trace();
  trace.allocations = {{.range = {kBuffer, 10'000}, .atWindowStart = true}};
  for (const auto& pointers : {std::vector{kBuffer, kBuffer + 8}, std::vector{kBuffer + 1024}}) {
    sketch.launch();
    std::get<Launch>(trace.operations.back().action).arguments = pointersTo(pointers);
  }
  CHECK(sim::bytesInReach(trace) == std::vector<float>{1024, 8976});
}

TEST_CASE("a few threads do not reach all the rest of a pool") {
  Trace trace = reaching(kGiB);
  std::get<Launch>(trace.operations[0].action).grid = {2, 1, 1};
  CHECK(sim::bytesInReach(trace) == std::vector<float>{256 * kKiB});
}

TEST_CASE("a kernel that reaches too little memory to be held up by it follows its SMs, and is trusted more") {
  const Trace small = reaching(kMiB);
  const Trace large = reaching(4096 * kMiB);
  const Run bySms = simulate(planOf(small, "32"));
  const Run unknown = simulate(planOf(large, "32"));
  CHECK(bySms.meanTotal() > 3800us);
  CHECK(unknown.meanTotal() < 3300us);
  CHECK(bySms.info.expectedError < unknown.info.expectedError);
}

TEST_CASE("the errors of different kernels partly cancel, and those of one kernel's launches do not") {
  const auto errorOf = [](bool areDifferent) {
    std::vector<std::string> launches(16);
    for (size_t index = 0; index < launches.size(); ++index) {
      launches[index] = format(R"({{"name": "k{}", "blocks": 100000, "threads": 128, "duration_ns": 100000}})",
                               areDifferent ? index : 0);
    }
    const Trace trace = scenario(joined(launches));
    return simulate(planOf(trace, "32")).info.expectedError;
  };
  CHECK(errorOf(true) < errorOf(false) / 2);
}

TEST_CASE("each wave of a kernel that is all latency takes as long as its first") {
  const Trace trace = scenario(R"({"blocks": 64, "threads": 384, "registers": 168, "duration_ns": 4000})");
  CHECK(simulate(planOf(trace, "64")).meanTotal() == 5250ns);
  CHECK(simulate(planOf(trace, "16")).meanTotal() > 12us);
}

TEST_CASE("a recorded graph began before its call returned, but not before the work ahead had ended") {
  const Trace trace = recordedGraph({{0us, 40us}, {100us, 110us}, {112us, 122us}});
  const Run run = simulate(planOf(trace));
  const Nanoseconds onIdleGpu = intervalOf(run, 3).duration();
  CHECK(onIdleGpu > 14us);
  CHECK(intervalOf(run, 5).duration() == 12us);
  // The first launch also uploaded the graph.
  CHECK(intervalOf(run, 1).duration() == onIdleGpu);
}

TEST_CASE("a recorded launch that took far longer than its like is doubted, and a replay overrules it") {
  const auto recordedWith = [](Nanoseconds second) {
    Sketch sketch;
    for (const Nanoseconds duration : {Nanoseconds(20us), second, Nanoseconds(20us)}) {
      sketch.launch({.blocks = 8, .duration = duration});
      std::get<Launch>(sketch.trace().operations.back().action).function = FunctionId{0};
    }
    sketch.trace().runs.front().info.origin = RunOrigin::recording;
    return sketch.trace();
  };
  const Trace calm = recordedWith(70us);
  Trace interrupted = recordedWith(300us);
  CHECK(simulate(planOf(calm)).info.notes.empty());
  const Run doubted = simulate(planOf(interrupted));
  CHECK_THAT(joined(textsOf(doubted.info.notes)), has("1 launch took far longer"));
  CHECK(doubted.info.expectedError > 0.8);
  CHECK(doubted.meanTotal() > 340us);
  CHECK(simulate(planOf(interrupted, "2")).meanTotal() - simulate(planOf(recordedWith(20us), "2")).meanTotal() < 300us);

  Run& replay = interrupted.runs.emplace_back(simulate(planOf(calm, "32")));
  replay.info.origin = RunOrigin::hardware;
  const Run overruled = simulate(planOf(interrupted));
  CHECK(overruled.info.notes.empty());
  CHECK(overruled.meanTotal() < 150us);
}

TEST_CASE("a recorded launch's wait for an upload is not its own time, unless the host had waited for that") {
  const bool hostWaits = GENERATE(false, true);
  Sketch sketch;
  for (const Nanoseconds duration : {20us, 20us, 300us}) {
    if (duration > 20us) sketch.add(Copy{{Space::device}, {Space::pinned}, {1000}});
    if (duration > 20us && hostWaits) sketch.add(HostWait{HostWait::For::stream});
    sketch.launch({.blocks = 8, .duration = duration});
    std::get<Launch>(sketch.trace().operations.back().action).function = FunctionId{0};
  }
  sketch.trace().runs.front().info.origin = RunOrigin::recording;
  CHECK((simulate(planOf(sketch.trace())).meanTotal() > 300us) == hostWaits);
}

TEST_CASE("a graph's time goes to its nodes by their sizes, or as a replay on any partition shares it out") {
  Sketch sketch;
  Repetition whole;
  whole.set(sketch.add(GraphLaunch{}), {0us, 1100us});
  Repetition byNode;
  byNode.set(sketch.launch({.blocks = 26'400}), {0us, 400us});
  byNode.set(sketch.launch({.blocks = 2640}), {400us, 4400us});
  Trace& trace = sketch.trace();
  trace.operations[1].isGraphNode = trace.operations[2].isGraphNode = true;
  trace.runs = {{{.origin = RunOrigin::recording}, {whole}}};
  CHECK(intervalOf(simulate(planOf(trace)), 1).duration() > 950us);

  trace.runs.push_back({planOf(trace, "32/packed").run, {byNode}});
  trace.runs.back().info.origin = RunOrigin::hardware;
  const Run run = simulate(planOf(trace));
  CHECK(intervalOf(run, 1).duration() < 150us);
  CHECK((run.meanTotal() > 1095us && run.meanTotal() < 1110us));
}

TEST_CASE("time that a graph's memory cannot explain goes to the nodes with the most waves") {
  Sketch sketch;
  Repetition whole;
  whole.set(sketch.add(GraphLaunch{}), {0ms, 10ms});
  sketch.launch({.blocks = 26'400});
  sketch.launch({.blocks = 528});
  Trace& trace = sketch.trace();
  trace.allocations.push_back({.range = {kBuffer, 64 * kMiB}, .atWindowStart = true});
  std::get<Launch>(trace.operations[2].action).arguments = pointersTo({kBuffer});
  trace.operations[1].isGraphNode = trace.operations[2].isGraphNode = true;
  trace.runs = {{{.origin = RunOrigin::recording}, {whole}}};
  CHECK(intervalOf(simulate(planOf(trace)), 1).duration() > 9ms);
}

TEST_CASE("a persistent kernel on fewer SMs says what fixed tiles would cost") {
  const Trace trace = scenario(R"({"name": "gemm", "blocks": 132, "threads": 384, "registers": 168,
                                   "dynamic_shared": 200000, "duration_ns": 1000000})");
  const RunInfo fewer = simulate(planOf(trace, "120")).info;
  CHECK_THAT(joined(textsOf(fewer.notes)), has("launch 0 (gemm)") && has("if they are fixed, it takes 2.0x"));
  CHECK(fewer.expectedError > 0.1);
  CHECK(simulate(planOf(trace)).info.notes.empty());
}

TEST_CASE("a sweep recommends a partition with room for its error, and names the run to measure") {
  const Sandbox box;
  Sketch sketch;
  sketch.launch({.blocks = 100'000, .threads = 128, .duration = 1ms});
  sketch.save(box.path("t.gpurr"));
  const nlohmann::json json =
      box.gpurr({"sweep", "t.gpurr", "--backend", "sim", "--target", "2ms", "--json"}).expect().json();
  const nlohmann::json& smallest = json["smallest"];
  const nlohmann::json& recommended = json["recommended"];
  const auto longestOf = [](const nlohmann::json& point) {
    return point["time_ns"].get<double>() / (1 - point["expected_error"].get<double>());
  };
  CHECK(longestOf(smallest) > 2e6);
  CHECK(longestOf(recommended) <= 2.002e6);
  CHECK_THAT(box.gpurr({"sweep", "t.gpurr", "--backend", "sim", "--target", "2ms"}).expect().out,
             has("gpurr calibrate --partition " + smallest["partition"].get<std::string>()) &&
                 has("gpurr run --partition " + recommended["partition"].get<std::string>()));
  CHECK_THAT(box.gpurr({"sweep", "t.gpurr", "--backend", "sim", "--target", "1ms"}).expect().out,
             has("no partition has room") && !has("gpurr run"));
}

TEST_CASE("a dry run of billions of blocks is counted in waves") {
  const Sandbox box;
  Sketch sketch;
  for (int launch = 0; launch < 3; ++launch) sketch.launch({.blocks = INT32_MAX});
  sketch.trace().origin.kind = Origin::Kind::dryRun;
  sketch.trace().runs = {Run()};
  sketch.save(box.path("t.gpurr"));
  CHECK_THAT(box.gpurr({"replay", "t.gpurr"}).expect().out,
             has(format("{} waves", 3 * divideUp<uint64_t>(INT32_MAX, 264))));
}

}  // namespace gpurr::test
