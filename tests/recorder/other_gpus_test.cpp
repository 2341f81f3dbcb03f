// The QMD layouts that have not met hardware, on the stand-in.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {

TEST_CASE("a recording has times on every generation from Pascal to Blackwell") {
  // The test kernels need Turing, so that stands in for the older GPUs.
  const auto [device, layout] =
      GENERATE(std::pair("t4", "V01_06/07"), std::pair("t4", "V02_00"), std::pair("t4", "V02_01"),
               std::pair("t4", "V02_02/03/04"), std::pair("a100", "V03_00"), std::pair("b200", "V04_01"),
               std::pair("rtx5090", "V05_00"));
  CAPTURE(layout);
  Sandbox box;
  box.set("STAND_IN_DEVICE", device);
  box.set("STAND_IN_QMD", layout);
  box.record("basic", {"--strict"}).expect();
  const Trace trace = traceIn(box);
  REQUIRE(launchesIn(trace).size() == 3);
  trace.forEachOperation([&, wanted = layout](OperationId id, const Operation& operation) {
    if (!operation.isLaunch()) return;
    CHECK(QmdLayout::of(operation.qmds.at(0))->name() == wanted);
    CHECK(trace.runs.at(0).durationOf(id) > Nanoseconds(0));
  });
  CHECK_THAT(box.replayOnHardware({"--partition", "50%", "--strict"}).expect().err, has("times come from events"));
}

TEST_CASE("where a test launch gets no time, the recorder says so and keeps the QMDs") {
  Sandbox box;
  box.set("STAND_IN_NO_TIMESTAMPS", "1");
  CHECK_THAT(box.record("basic").expect().err, has("did not write the time of a test launch"));
  CHECK(box.info()["qmds"] == 3);
  CHECK_THAT(box.info().dump(), has("a launch has no time") && !has("not seen to complete"));
}

TEST_CASE("an Ada GPU with more than 64 TPCs is masked") {
  Sandbox box;
  box.set("STAND_IN_DEVICE", "l40s");
  box.set("STAND_IN_QMD", "V03_00");
  box.record("basic").expect();
  box.set("STAND_IN_LOG", box.path("log"));
  CHECK(box.replayOnHardware({"--partition", "sm:130-139", "--json"}).expect().json()["mechanism"] == "qmd");
  CHECK_THAT(box.read("log"), has("mix 130-139\n") && !has("mix 0"));
}

}  // namespace gpurr::test
