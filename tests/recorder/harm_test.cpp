// The recorder never hangs or cuts short the program. What provokes a wait runs only on the stand-in.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {

TEST_CASE("a window that would open while a stream waits for a value opens late, or not at all") {
  const Sandbox box;
  const std::string bare = box.scenario("waits-for-value").expect().out;
  const Outcome never = box.record("waits-for-value", {"--window", "launches:1+1", "--strict"}).expect(3);
  CHECK(never.out == bare);
  CHECK_THAT(never.err, has("a stream waits for a value") && has("no trace was written"));

  CHECK(box.record("waits-for-value", {"--window", "launches:1+2"}).expect().out == bare);
  CHECK(saltsIn(traceIn(box)) == Salts{2});
  CHECK_THAT(box.info().dump(), has("the window opened late"));
  CHECK(box.replayOnHardware({"--json", "--strict"}).expect(3).json()["verified"] == true);
}

TEST_CASE("a window is given up if reading its memory would wait for the program itself") {
  const auto [scenario, window] =
      GENERATE(std::pair("waits-for-value", "launches:0+2"), std::pair("frees-behind-wait", "all"));
  const Sandbox box;
  const Outcome outcome = box.record(scenario, {"--window", window}).expect();
  CHECK(outcome.out == box.scenario(scenario).expect().out);
  CHECK_THAT(outcome.err, has("the window was given up: the GPU was still busy"));
  CHECK(box.info()["complete"] == false);
}

TEST_CASE("a window opens and closes although some thread is always inside a call", "[any-driver]") {
  const Sandbox box;
  box.record("busy-threads", {"--window", "time:500ms+100ms", "--strict"}).expect();
  CHECK(box.info()["copies"] > 0);
}

// At a cost that grew with the streams there had been, this would take a quarter of an hour.
TEST_CASE("a program may make a stream for each request") {
  const Sandbox box;
  box.record("stream-per-request", {"--strict"}).expect();
  CHECK(box.info()["streams"] == 100'001);
}

TEST_CASE("work that exit handlers issue is recorded and checked", "[any-driver]") {
  const Sandbox box;
  CHECK(box.record("works-at-exit", {"--strict"}).expect().out == box.scenario("works-at-exit").expect().out);
  CHECK(saltsIn(traceIn(box)) == Salts{1, 2, 3});
  box.replayOnHardware({"--strict"}).expect();
  CHECK(box.replayOnHardware({"--skip-launch", "last", "--json"}).expect(1).json()["memory"]["different"] == 1);
}

TEST_CASE("a trace says that it lacks what another thread issued during exit") {
  const Sandbox box;
  CHECK_THAT(box.record("thread-works-at-exit", {"--strict"}).expect(3).err,
             has("it is incomplete: work that other threads"));
  CHECK(box.replayOnHardware({"--json"}).expect().json()["verified"] == true);
}

TEST_CASE("a wait for a value is not tied to a write that may be stale") {
  const Sandbox box;
  CHECK_THAT(box.record("waits-for-second-write", {"--strict"}).expect(3).err, has("either may end the wait"));
}

TEST_CASE("a static destructor's launches through the runtime are recorded", "[any-driver]") {
  const Sandbox box;
  Arguments record = {"record", "-o", "t.gpurr", "--strict", "--", builtPath("test-programs/flushes-at-exit")};
  if (!onRealGpu()) record.insert(record.begin() + 1, {"--virtual", "h100"});
  CHECK(box.gpurr(record).expect().out == "cudaSuccess\n");
  CHECK(box.info()["launches"] == 17);
  if (onRealGpu()) box.replayOnHardware({"--strict"}).expect();
}

TEST_CASE("green contexts share one trace, with their memory, events and SM counts", "[any-driver]") {
  const bool withQmds = GENERATE(true, false);
  const Sandbox box;
  box.record("green-streams", withQmds ? Arguments{"--strict"} : Arguments{"--strict", "--no-qmd"}).expect();
  CHECK(!box.exists("t.2.gpurr"));
  CHECK(saltsIn(traceIn(box)) == Salts{1, 2, 3, 4});
  CHECK(box.info()["green_context_sms"] == nlohmann::json{16, 32});

  box.replayOnHardware({"--strict"}).expect();
  box.replayOnHardware({"--skip-launch", "2"}).expect(1);
}

}  // namespace gpurr::test
