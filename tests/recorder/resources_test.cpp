// Arrays, batched copies, attributes, the heap and unknown calls, from the program to the replay.

#include "driver/call_arguments.h"
#include "tests/support/replayed.h"
#include "traces/model/ordering.h"

namespace gpurr::test {

TEST_CASE("arrays replay, and a missing write to a surface is caught", "[any-driver]") {
  const std::string window = GENERATE("all", "profiler");
  const Sandbox box;
  const Trace trace = recordWhole(box, "arrays", {"--window", window});
  CHECK(std::ranges::count(trace.textures, Texture::Kind::array, &Texture::kind) == 5);
  if (!onRealGpu()) CHECK(attributeOf(launchesIn(trace).at(4), kTexturesInForce));
  checkReplaysExactly(box);
  for (const char* launch : {"2", "6"}) {
    const nlohmann::json run = box.replayOnHardware({"--skip-launch", launch, "--json"}).expect(1).json();
    CHECK(run["memory"]["different"] == 0);
    CHECK(run["copies_to_host"]["different"] == 1);
  }
}

TEST_CASE("arrays replay from a trimmed trace, and are left out of a trace without data") {
  const Sandbox box;
  box.record("arrays").expect();
  box.gpurr({"trim", "t.gpurr", "--launches", "3-", "-o", "part.gpurr"}).expect();
  CHECK(traceIn(box, "part.gpurr").textures == traceIn(box).textures);
  box.gpurr({"replay", "part.gpurr", "--backend", "hw"}).expect();

  box.record("arrays", {"--no-data"}).expect();
  CHECK(std::ranges::none_of(traceIn(box).operations, &Operation::isUntimed));
  box.gpurr({"replay", "t.gpurr", "--backend", "sim"}).expect();
}

TEST_CASE("batched copies replay, whenever they read their sources", "[any-driver]") {
  const Sandbox box;
  const Trace trace = recordWhole(box, "batched-copies");
  const auto isProgramsCopy = [](const Operation& operation) {
    return operation.as<Copy>() != nullptr && !operation.isUntimed;
  };
  CHECK(std::ranges::count_if(trace.operations, isProgramsCopy) == 16);
  checkReplaysExactly(box);
}

TEST_CASE("the copies and launch attributes of newer drivers replay") {
  const Sandbox box;
  const std::vector<Operation> launches = launchesIn(recordWhole(box, "newer-calls"));
  REQUIRE(launches.size() == 2);
  for (const Operation& launch : launches) CHECK(attributeOf(launch, saltOf(launch)) == 1);
  checkReplaysExactly(box);
}

TEST_CASE("a launch keeps what it inherits from its stream and its context", "[any-driver]") {
  const Sandbox box;
  const Trace trace = recordWhole(box, "inherited-settings");
  REQUIRE(saltsIn(trace) == Salts{0, 1, 2, 3, 4, 5});
  for (const Operation& launch : launchesIn(trace)) {
    const uint32_t salt = saltOf(launch);
    CAPTURE(salt);
    CHECK(attributeOf(launch, CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW).has_value() == (salt >= 1 && salt <= 3));
    CHECK(attributeOf(launch, CU_LAUNCH_ATTRIBUTE_PRIORITY).value_or(0) == (salt == 2 || salt == 3 ? -1 : 0));
    CHECK(attributeOf(launch, kAfterPersistingL2Reset).has_value() == (salt == 4));
    CHECK(trace[launch.as<Launch>()->function].cacheConfig == (salt == 5 ? CU_FUNC_CACHE_PREFER_L1 : 0));
  }
  checkReplaysExactly(box);
}

TEST_CASE("launch attributes that hold an event order the launches that wait for it", "[any-driver]") {
  const Sandbox box;
  const Trace trace = recordWhole(box, "event-attributes");
  Salts awaited;
  Ordering ordering(trace.streams);
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    for (const OperationId earlier : ordering.advance(id, operation)) {
      if (operation.isLaunch() && trace[earlier].isLaunch()) awaited.push_back(saltOf(trace[earlier]));
    }
  });
  CHECK(awaited == Salts{1, 2});
  checkReplaysExactly(box);
}

TEST_CASE("a heap that is first used in the window replays, and one that was used before marks it", "[any-driver]") {
  const Sandbox box;
  recordWhole(box, "heap");
  checkReplaysExactly(box);
  checkIsMarked(box, "heap", "kernels used malloc() before the window", {"--window", "profiler"});
}

TEST_CASE("a call of an unknown entry point marks the trace by name, however it was found") {
  const std::string scenario = GENERATE("unknown-looked-up", "unknown-linked", "unknown-by-dlsym");
  CAPTURE(scenario);
  const Sandbox box;
  CHECK(box.scenario(scenario).out == "63.5\n");
  checkIsMarked(box, scenario, "does not know are not recorded (cuFutureCall)", {"--window", "profiler"});
}

TEST_CASE("looking up an unknown entry point marks nothing, and one that the driver lacks is not found") {
  const Sandbox box;
  recordWhole(box, "unknown-not-called");
  CHECK(box.scenario("unknown-not-called").out == "0\n0.0\n");
}

TEST_CASE("kernels that launch kernels replay on the whole GPU, and are not masked", "[gpu]") {
  const Sandbox box;
  const std::string program = builtPath("test-programs/dynamic-parallelism");
  CHECK(box.gpurr({"record", "-o", "t.gpurr", "--", program}).expect().out == "304000\n");
  CHECK(box.replayOnHardware({"--json"}).expect().json()["copies_to_host"]["identical"] == 1);
  CHECK_THAT(box.replayOnHardware({"--partition", "50%"}).expect(1).err, has("dynamic parallelism"));
}

}  // namespace gpurr::test
