// Graphs, allocators and other tools in the same process. That these replay is in replayer/hardware_test.cpp.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {

TEST_CASE("a graph from before the window is recorded as it ran, and captures are not", "[any-driver]") {
  const Sandbox box;
  box.record("captured", {"--window", "profiler"}).expect();
  CHECK(saltsIn(traceIn(box)) == Salts{1, 2, 1, 2, 7, 8, 9});
  const nlohmann::json info = box.info();
  CHECK(info["complete"] == true);
  CHECK(info["graph_launches"] == 3);
  CHECK(info["qmds"] == 1);
  CHECK_THAT(box.gpurr({"replay", "t.gpurr", "--backend", "sim"}).expect().err, has("by a guess") && !has("as empty"));

  box.replayOnHardware({"-o", "run.gpurr"}).expect();
  const Run run = traceIn(box, "run.gpurr").runs.back();
  CHECK(run.qmds.size() == 6);
  for (const auto& [node, qmd] : run.qmds) CHECK(run.durationOf(node));
}

TEST_CASE("a graph's branches stay parallel, its changes count, and partitions apply to its nodes") {
  Sandbox box;
  box.record("explicit-nodes").expect();
  const Trace trace = traceIn(box);
  CHECK(saltsIn(trace) == Salts{1, 2, 3, 4, 2, 3, 40});
  CHECK(launchesIn(trace)[0].stream != launchesIn(trace)[1].stream);
  box.set("STAND_IN_LOG", box.path("log"));
  box.replayOnHardware({"--partition", "sm:4-9"}).expect();
  CHECK_THAT(box.read("log"), has("mix 4-9") && !has("0-131"));
}

TEST_CASE("a window waits for a capture to end", "[any-driver]") {
  const Sandbox box;
  const Outcome outcome = box.record("starts-while-capturing", {"--window", "profiler"}).expect();
  CHECK(outcome.out == box.scenario("starts-while-capturing").expect().out);
  CHECK_THAT(outcome.err, has("opens late"));
  CHECK(saltsIn(traceIn(box)) == Salts{1});
  CHECK(box.replayOnHardware({"--json"}).expect().json()["memory"]["identical"] == 1);
}

TEST_CASE("a capture whose stream is destroyed keeps no window shut") {
  const Sandbox box;
  box.record("abandons-capture").expect();
  CHECK(saltsIn(traceIn(box)) == Salts{1});
  CHECK(box.info()["complete"] == true);
}

TEST_CASE("a graph that downloads over its own input is recorded with that input", "[any-driver]") {
  const Sandbox box;
  box.record("in-and-out").expect();
  const nlohmann::json run = box.replayOnHardware({"--json"}).expect().json();
  CHECK(run["memory"]["identical"] == 1);
  CHECK(run["copies_to_host"]["identical"] == 2);
}

TEST_CASE("a window of launches that lies within a graph holds that graph", "[any-driver]") {
  const Sandbox box;
  box.record("long-graph", {"--window", "launches:10+5"}).expect();
  CHECK(box.info()["launches"] == 41);
}

TEST_CASE("a context that comes back has its globals saved again", "[any-driver]") {
  const Sandbox box;
  box.record("comes-back").expect();
  for (const char* name : {"t.gpurr", "t.2.gpurr"})
    CHECK(std::ranges::count(traceIn(box, name).allocations, "table", &Allocation::symbol) == 1);
}

TEST_CASE("a signal handler may exit in the middle of a call") {
  Sandbox box;
  box.record("exits-on-alarm").expect(7);
  CHECK(box.info()["launches"] > 0);
}

TEST_CASE("managed memory is replayed as device memory, with a note") {
  const Sandbox box;
  box.record("managed").expect();
  const Outcome outcome = box.replayOnHardware().expect();
  CHECK_THAT(outcome.err, has("managed memory is replayed as device memory"));
  CHECK_THAT(outcome.out, has("memory     verified: 2 of 2 allocations"));
}

TEST_CASE("globals are saved even if the program never asks for them, and pointers to them are patched",
          "[any-driver]") {
  const Sandbox box;
  box.record("hidden-globals", {"--window", "launches:2+2"}).expect();
  const Outcome outcome = box.replayOnHardware({"--json"}).expect();
  CHECK(outcome.json()["globals"] ==
        nlohmann::json{{"identical", 2}, {"different", 0}, {"nondeterministic", 0}, {"within_spread", 0}});
  CHECK_THAT(outcome.err, has("were patched"));
}

TEST_CASE("a kernel that waits for other GPUs is a delay in the simulator, and is never launched") {
  const Sandbox box;
  box.record("collective").expect();
  CHECK_THAT(box.replayOnHardware().expect(2).err, has("ncclDevKernel_pretend would wait for other GPUs"));
  CHECK(box.gpurr({"replay", "t.gpurr@2", "--json"}).expect().json()["total_ns"] ==
        box.gpurr({"replay", "t.gpurr", "--json"}).expect().json()["total_ns"]);
}

TEST_CASE("masks that the program sets through the callback are recorded", "[any-driver]") {
  const Sandbox box;
  box.record("sets-masks").expect();
  const std::vector<Operation> launches = launchesIn(traceIn(box));
  CHECK(!launches.at(0).decodedQmd().value().mask);
  CHECK(launches.at(1).decodedQmd().value().mask == TpcMask().set(9));
}

TEST_CASE("a large snapshot is announced with its size and its pause") {
  const Sandbox box;
  CHECK_THAT(box.record("large").expect().err,
             has("saving 76.3 MiB of memory to t.gpurr; the program pauses for about") && has("saved it in"));
}

TEST_CASE("registration with a shared runtime passes through, also for libraries that come and go") {
  const Sandbox box;
  CHECK_THAT(box.gpurr({"record", "--", builtPath("test-programs/twins"), "load-only"}).expect().err,
             has("gave the GPU no work"));
}

TEST_CASE("kernels of one name from two libraries never mix", "[gpu]") {
  const Sandbox box;
  CHECK(box.gpurr({"record", "-o", "t.gpurr", "--", builtPath("test-programs/twins")}).expect().out == "1\n4\n");
  const nlohmann::json info = box.info();
  REQUIRE(info["kernels"].size() == 2);
  for (const int twin : {1, 2}) {
    CHECK(info["kernels"][2 - twin]["file"] == format("libtwin{}.so", twin));
    CHECK(info["kernels"][2 - twin]["launches"] == twin);
    CHECK(info["modules"][twin - 1]["registered_kernels"] == 1);
    CHECK(info["modules"][twin - 1]["registered_variables"] == 2);
  }
  CHECK(box.replayOnHardware({"--json"}).expect().json()["copies_to_host"]["identical"] == 2);
}

TEST_CASE("programmatic dependent launches replay, in a stream and in a graph", "[gpu]") {
  const Sandbox box;
  box.gpurr({"record", "-o", "t.gpurr", "--", builtPath("test-programs/dependent-launch")}).expect();
  const nlohmann::json info = box.info();
  CHECK(info["complete"] == true);
  CHECK(info["launches"] == 20);
  CHECK(info["launches_in_graphs"] == 10);
  for (const char* partition : {"all", "50%"}) {
    const nlohmann::json run =
        box.replayOnHardware({"--partition", partition, "--placement", "--json"}).expect().json();
    CHECK(run["copies_to_host"]["identical"] == 1);
    CHECK(run["memory"]["nondeterministic"] == 0);
  }
}

TEST_CASE("each context gets a trace, which replays alone", "[gpu]") {
  const Sandbox box;
  box.record("two-contexts").expect();
  CHECK(saltsIn(traceIn(box)) == Salts{3});
  CHECK(saltsIn(traceIn(box, "t.2.gpurr")) == Salts{1, 2});
  for (const char* trace : {"t.gpurr", "t.2.gpurr"}) {
    CHECK(box.gpurr({"replay", trace, "--backend", "hw", "--json"}).expect().json()["memory"]["identical"] == 1);
  }
}

TEST_CASE("a program that makes a green context inside the window runs on, and is told which flag keeps its SMs",
          "[any-driver]") {
  const Sandbox box;
  const std::string bare = box.scenario("green-context").expect().out;
  const Outcome substituted = box.record("green-context").expect();
  CHECK(substituted.out == bare);
  CHECK_THAT(substituted.err, has("gets the whole GPU") && has("--no-qmd"));
  CHECK(box.info()["complete"] == false);
  CHECK(box.replayOnHardware({"--json"}).expect().json()["verified"] == true);
  CHECK(box.record("green-context", {"--no-qmd", "--strict"}).expect().out == bare);
}

}  // namespace gpurr::test
