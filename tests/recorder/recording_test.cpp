// The real preloaded library and collector. Cases tagged [any-driver] run on a GPU too.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {

TEST_CASE("a launch is recorded with its function, arguments, QMD and time", "[any-driver]") {
  const Sandbox box;
  CHECK_THAT(box.record("basic").expect().err, has("wrote t.gpurr: 3 launches"));
  const Trace trace = traceIn(box);
  CHECK(trace.gaps.none());
  CHECK(trace.origin.command.back() == "basic");
  CHECK(trace.device.topology.measured());
  CHECK(std::filesystem::status(box.path("t.gpurr")).permissions() == std::filesystem::perms(0600));

  const Operation last = launchesIn(trace).at(2);
  const Function& function = trace[last.as<Launch>()->function];
  CHECK(function.name == "mix");
  CHECK(function.parameters == std::vector<Parameter>{{0, 8}, {8, 8}, {16, 4}, {20, 4}});
  CHECK(saltOf(last) == 2);
  CHECK(last.as<Launch>()->grid == Dim3{528});
  CHECK(last.decodedQmd().value().shape.grid == Dim3{528});
  CHECK(!last.decodedQmd().value().timestampAddress);
  CHECK_THAT(std::string(textOf(trace.blobs->read(trace[function.module.value()].image))), has(".entry mix"));
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    if (operation.as<Launch>() != nullptr) CHECK(trace.runs.at(0).durationOf(id));
  });
}

TEST_CASE("the profiler window holds only its own work", "[any-driver]") {
  const Sandbox box;
  box.record("window", {"--window", "profiler"}).expect();
  const std::vector<Operation> launches = launchesIn(traceIn(box));
  REQUIRE(launches.size() == 2);
  CHECK(saltOf(launches[0]) == 10);
  CHECK(box.replayOnHardware({"--json"}).expect().json()["memory"]["identical"] == 2);

  box.record("window").expect();
  CHECK(box.info()["launches"] == 6);
}

TEST_CASE("further windows and processes get traces of their own", "[any-driver]") {
  const Sandbox box;
  SECTION("windows") { box.record("two-windows", {"--window", "profiler"}).expect(); }
  SECTION("processes") {
    box.gpurr({"record", "-o", "t.gpurr", "--window", "profiler", "--", "sh", "-c", R"("$0" window; "$0" window)",
               builtPath("test-programs/scenarios")})
        .expect();
  }
  for (const char* trace : {"t.gpurr", "t.2.gpurr"}) {
    CHECK(box.info(trace)["launches"] == 2);
    CHECK(box.info(trace)["complete"] == true);
  }
}

TEST_CASE("without data, a trace holds no code, memory or hash of memory", "[any-driver]") {
  const Sandbox box;
  box.record("basic", {"--no-data"}).expect();
  const Trace trace = traceIn(box);
  CHECK(trace.gaps.none());
  CHECK_THROWS_WITH(trace.blobs->read(trace.modules.at(0).image), has("missing"));
  CHECK(trace.hostBytes.empty());
  CHECK(std::ranges::none_of(trace.allocations, [](const Allocation& one) { return one.initial.has_value(); }));
  CHECK(std::ranges::none_of(trace.operations, [](const Operation& one) { return one.as<Check>() != nullptr; }));
  CHECK(box.gpurr({"replay", "t.gpurr", "--json"}).expect().json()["backend"] == "sim");
}

TEST_CASE("without QMDs, a trace is whole and gets its times from a replay", "[any-driver]") {
  const Sandbox box;
  box.record("basic", {"--no-qmd"}).expect();
  CHECK(box.info()["qmds"] == 0);
  CHECK(box.info()["complete"] == true);
  CHECK_THAT(box.gpurr({"replay", "t.gpurr", "--backend", "sim"}).expect(2).err, has("no measured times"));
  box.replayOnHardware({"-o", "timed.gpurr"}).expect();
  CHECK_THAT(box.gpurr({"replay", "timed.gpurr@8"}).expect().out, has("not calibrated"));
}

TEST_CASE("only CUDA's environment variables are kept") {
  Sandbox box;
  box.set("CUDA_MODULE_LOADING", "LAZY");
  box.set("API_TOKEN", "secret");
  box.record("basic").expect();
  CHECK_THAT(box.info()["environment"].dump(), has("CUDA_MODULE_LOADING=LAZY") && !has("secret") && !has("LD_PRELOAD"));
}

TEST_CASE("a program with nothing to record gets a message and no trace", "[any-driver]") {
  const Sandbox box;
  CHECK_THAT(box.gpurr({"record", "-o", "t.gpurr", "--", "true"}).expect().err, has("gave the GPU no work"));
  CHECK_THAT(box.record("idle").expect().err, has("gave the GPU no work"));
  CHECK_THAT(box.record("basic", {"--window", "profiler"}).expect().err, has("never called cuProfilerStart"));
  CHECK(std::filesystem::is_empty(box.path("")));
}

TEST_CASE("the program gets its own words, and record exits with its status", "[any-driver]") {
  const Sandbox box;
  CHECK(box.gpurr({"record", "--", "echo", "[a,b]", "--", "--help", ""}).expect().out == "[a,b] -- --help \n");
  box.record("fails").expect(42);
  CHECK(box.info()["complete"] == true);
  CHECK_THAT(box.gpurr({"record", "--", "./no-such-program"}).expect(2).err, has("cannot run ./no-such-program"));
}

TEST_CASE("a signal sent to record reaches the program") {
  const std::string script = "trap 'exit 7' TERM; kill -TERM $PPID; while :; do sleep 0.05; done";
  CHECK(Sandbox().gpurr({"record", "--", "sh", "-c", script}).status == 7);
}

TEST_CASE("a closed stderr changes no exit status, and leaves nothing behind") {
  const Sandbox box;
  const std::string script =
      R"(("$0" record -- sh -c 'sleep 0.3; exit 5' 2>&1; echo $? >status) | true; cat status; ls)";
  CHECK(box.run({"sh", "-c", script, builtPath("bin/gpurr")}).out == "5\nstatus\n");
}

TEST_CASE("a program that resets its library path is still recorded") {
  const Sandbox box;
  box.gpurr({"record", "-o", "t.gpurr", "--", "env", "-u", "LD_LIBRARY_PATH", builtPath("test-programs/scenarios"),
             "basic"})
      .expect();
  CHECK(box.info()["launches"] == 3);
}

TEST_CASE("a wait that could hang marks the trace, which then does not replay on hardware", "[any-driver]") {
  const Sandbox box;
  const Outcome recording = box.record("unsupported").expect();
  CHECK(recording.out == box.scenario("unsupported").out);
  CHECK_THAT(recording.err, has("incomplete") && has("no earlier stream write"));
  CHECK(box.info()["complete"] == false);
  CHECK_THAT(box.replayOnHardware().expect(2).err, has("no earlier stream write"));
}

TEST_CASE("a killed program leaves all that it did, marked as incomplete", "[any-driver]") {
  const Sandbox box;
  box.record("killed").expect(128 + 9);
  CHECK(box.info()["launches"] == 3);
  CHECK(box.info()["complete"] == false);
}

TEST_CASE("the program outlives its recording") {
  const Sandbox box;
  const std::string largeSum = box.scenario("large").out;
  SECTION("when the collector is killed") {
    CHECK(box.record("kills-collector").expect(-9).out == box.scenario("basic").out + largeSum);
    CHECK(box.info()["launches"] == 3);
  }
  SECTION("at the size limit") {
    const Outcome outcome = box.record("large", {"--max-size", "3MiB"}).expect();
    CHECK(outcome.out == largeSum);
    CHECK_THAT(outcome.err, has("size limit of 3.00 MiB"));
    CHECK(std::filesystem::file_size(box.path("t.gpurr")) < 16 * kMiB);
  }
  SECTION("when the disk takes no more") {
    // In blocks of 512 bytes: more than the shared memory, and less than the trace.
    const Outcome outcome = box.run({"sh", "-c", R"(ulimit -f 100000; exec "$0" record -o t.gpurr -- "$1" large)",
                                     builtPath("bin/gpurr"), builtPath("test-programs/scenarios")});
    CHECK(outcome.expect().out == largeSum);
    CHECK_THAT(outcome.err, has("the program goes on") && has("File too large"));
  }
  CHECK(box.info()["complete"] == false);
}

TEST_CASE("where a profiler holds the callback, recording goes on without QMDs and says so") {
  Sandbox box;
  box.set("STAND_IN_SLOT_TAKEN", "1");
  CHECK_THAT(box.record("basic").expect().err, has("recording without QMDs") && has("profiler"));
  CHECK(box.info()["qmds"] == 0);
  const Outcome replay = box.replayOnHardware({"--json"}).expect();
  CHECK_THAT(replay.err, has("times come from events"));
  CHECK(replay.json()["memory"]["identical"] == 4);
}

TEST_CASE("a driver that is too old gets exit 4 and the minimum") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_VERSION", "12020");
  for (const Outcome& outcome : {box.record("basic"), box.gpurr({"device"}), box.replayOnHardware()}) {
    CHECK_THAT(outcome.expect(4).err, has("version 12.2") && has("12.4 or newer"));
  }
  CHECK_THAT(box.gpurr({"replay", "t.gpurr"}).expect().err,
             has("in the simulator, since the CUDA driver is version 12.2"));
}

}  // namespace gpurr::test
