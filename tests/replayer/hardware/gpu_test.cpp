// What only a real GPU can show.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {

TEST_CASE("the example, with its static runtime, replays under partitions", "[gpu]") {
  const Sandbox box;
  const std::string heat = builtPath("bin/heat");
  CHECK(box.gpurr({"record", "-o", "t.gpurr", "--", heat}).expect().out == box.run({heat}).expect().out);
  CHECK(box.info()["qmds"] == 97);
  CHECK(box.info()["complete"] == true);
  for (const char* partition : {"all", "50%", "32"}) {
    CHECK(box.replayOnHardware({"--partition", partition, "--json"}).expect().json()["memory"] ==
          nlohmann::json{{"identical", 5}, {"different", 0}, {"nondeterministic", 0}, {"within_spread", 0}});
  }
  CHECK(box.replayOnHardware({"--skip-launch", "last", "--json"}).expect(1).json()["memory"]["different"] == 1);
}

TEST_CASE("the watchdog names a slow launch that would end by itself", "[gpu]") {
  const Sandbox box;
  box.record("slow").expect();
  CHECK_THAT(box.replayOnHardware({"--partition", "2", "--watchdog", "400ms"}).expect(1).err,
             has("stuck on launch 1 (linger)"));
}

TEST_CASE("blocks run on exactly the SMs of their partition", "[gpu]") {
  const Sandbox box;
  box.record("basic").expect();
  Arguments flags = {"--json"};
  for (const char* spelling : {"all", "50%", "32", "32/spread", "sm:3,40-47", "tpc:0-15", "gpc:1,2", "mask:0xff00"}) {
    flags.insert(flags.end(), {"--partition", spelling});
  }
  const nlohmann::json runs = box.replayOnHardware(flags).expect().json()["runs"];
  REQUIRE(runs.size() == 8);
  for (const nlohmann::json& run : runs) CHECK(run["grants"][0]["seen"] == run["sms"]);
}

}  // namespace gpurr::test
