// `replay` and `sweep` in the simulator, and what becomes of their runs.
#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

using nlohmann::json;

void importScenario(const Sandbox& box, const std::string& name, const std::string& launches) {
  box.write("s.json", R"({"device": "h100", "launches": [)" + launches + "]}");
  box.gpurr({"import", "s.json", "-o", name}).expect();
}

Outcome simulate(const Sandbox& box, Arguments arguments) {
  arguments.insert(arguments.begin(), "replay");
  arguments.insert(arguments.end(), {"--backend", "sim", "--json"});
  return box.gpurr(arguments);
}

}  // namespace

TEST_CASE("a deadline sees every pass of a short trace beside a long one") {
  const Sandbox box;
  importScenario(box, "short.gpurr", R"({"blocks": 132, "threads": 1024, "block_ns": 10000})");
  // Only its middle launch leaves the short trace no room.
  importScenario(box, "long.gpurr", R"({"blocks": 1, "threads": 32, "block_ns": 70000000},
                                       {"blocks": 1320, "threads": 1024, "block_ns": 100000},
                                       {"blocks": 1, "threads": 32, "block_ns": 90000000})");
  const json brief = simulate(box, {"short.gpurr", "long.gpurr", "--deadline", "200ms"}).expect().json()["traces"][0];
  CHECK(brief["total_ns"] < 20'000);
  CHECK(brief["max_ns"] > 300'000);
  CHECK(brief["total_ns_by_repeat"].size() > 30'000);
  CHECK(simulate(box, {"short.gpurr", "long.gpurr", "--deadline", "300us"})
            .expect(1)
            .json()["traces"][0]["deadline_misses"] == 3);
}

TEST_CASE("a low priority for one trace is a high one for the other") {
  const Sandbox box;
  importScenario(box, "bulk.gpurr", R"({"blocks": 26400, "threads": 1024, "block_ns": 10000})");
  importScenario(box, "brief.gpurr", R"({"blocks": 264, "threads": 1024, "block_ns": 10000})");
  const auto slowdownWith = [&](Arguments flags) {
    flags.insert(flags.begin(), {"bulk.gpurr", "brief.gpurr"});
    return simulate(box, flags).expect().json()["traces"][1]["slowdown"].get<double>();
  };
  CHECK(slowdownWith({}) > 50);
  CHECK(slowdownWith({"--priority", "1=high"}) < 3);
  CHECK(slowdownWith({"--priority", "0=low"}) == slowdownWith({"--priority", "1=high"}));
}

TEST_CASE("trimming renumbers the launches in a run's rules, and drops the rules of those that are cut") {
  const Sandbox box;
  importScenario(box, "t.gpurr", R"({"blocks": 8, "threads": 32, "block_ns": 1000, "count": 6})");
  simulate(box, {"t.gpurr", "--partition", "16", "--launch-partition", "0=2", "--launch-partition", "3=4",
                 "--launch-partition", "5=6", "-o", "ruled.gpurr"})
      .expect();
  box.gpurr({"trim", "ruled.gpurr", "--launches", "2-4", "--no-data", "-o", "cut.gpurr"}).expect();
  const RunInfo run = traceIn(box, "cut.gpurr").runs.back().info;
  CHECK(run.partition == "16 --launch-partition 1=4");
  REQUIRE(run.grants.size() == 2);
  CHECK(run.grants.front().selector == WorkSelector{WorkSelector::Level::launch, 1});
}

TEST_CASE("trimming at a graph's first kernel keeps the graph's only time") {
  const Sandbox box;
  Sketch sketch;
  sketch.launch();
  const OperationId graph = sketch.add(GraphLaunch{1});
  for (int node = 0; node < 2; ++node) sketch.launch();
  Trace& trace = sketch.trace();
  trace.operations[2].isGraphNode = trace.operations[3].isGraphNode = true;
  Repetition& times = trace.runs.front().repetitions.front() = {};
  times.set(OperationId{0}, {0us, 100us});
  times.set(graph, {100us, 700us});
  sketch.save(box.path("t.gpurr"));
  box.gpurr({"trim", "t.gpurr", "--launches", "1-2", "-o", "cut.gpurr"}).expect();
  CHECK(simulate(box, {"cut.gpurr"}).expect().json()["total_ns"].get<double>() == Approx(600'000).epsilon(0.01));
}

TEST_CASE("with --strict, the status tells a script of a cut trace and of a simulation, and a finding wins") {
  const Sandbox box;
  importScenario(box, "t.gpurr", R"({"blocks": 8, "threads": 32, "block_ns": 1000})");
  const std::string whole = box.read("t.gpurr");
  box.write("cut.gpurr", whole.substr(0, whole.size() - 10));
  for (const char* command : {"replay", "sweep"}) {
    box.gpurr({command, "cut.gpurr", "--backend", "sim"}).expect(0);
    CHECK_THAT(box.gpurr({command, "cut.gpurr", "--backend", "sim", "--strict"}).expect(3).err,
               has("error: cut.gpurr is incomplete"));
    CHECK_THAT(box.gpurr({command, "t.gpurr", "--backend", "sim", "--strict"}).expect(3).err,
               has("a simulation runs no code") && !has("incomplete"));
  }
  simulate(box, {"t.gpurr", "--strict", "--deadline", "1ns"}).expect(1);
  box.gpurr({"sweep", "t.gpurr", "--backend", "sim", "--strict", "--target", "1ns"}).expect(1);
}

TEST_CASE("the command line spells the options that the library names as flags") {
  const Sandbox box;
  Sketch sketch;
  sketch.launch({.name = "fprop", .blocks = 32, .cluster = 8});
  sketch.save(box.path("t.gpurr"));
  CHECK_THAT(simulate(box, {"t.gpurr", "--partition", "32/spread"}).expect(1).err,
             has("try:   --partition 32/packed, or --kernel-partition 'fprop*=all'"));
}

}  // namespace gpurr::test
