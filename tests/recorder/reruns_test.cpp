// What a recording leaves behind when its program fails, or when an earlier recording used the same name.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

Outcome dryRunOf(const Sandbox& box, const std::string& script, const std::string& output) {
  return box.gpurr(
      {"record", "--virtual", "h100", "-o", output, "--", "sh", "-c", script, builtPath("bin/heat-shared")});
}

}  // namespace

TEST_CASE("traces of an earlier recording that were not replaced are renamed") {
  const Sandbox box;
  dryRunOf(box, "$0; $0", "t.gpurr").expect();
  const std::string second = box.read("t.2.gpurr");
  CHECK_THAT(dryRunOf(box, "$0", "t.gpurr").expect().err, has("renamed to t.2.gpurr.old") && !has("t.gpurr.old"));
  CHECK(box.read("t.2.gpurr.old") == second);
  CHECK(!box.exists("t.2.gpurr"));

  box.write("t.gpurr.old", "mine");
  CHECK_THAT(dryRunOf(box, "true", "t.gpurr").expect().err, has("renamed to t.gpurr.old2"));
  CHECK(!box.exists("t.gpurr"));
  CHECK(box.read("t.gpurr.old") == "mine");
}

TEST_CASE("a dry run that may have stopped at its own check says so") {
  const Sandbox box;
  dryRunOf(box, "$0", "base.gpurr").expect();
  dryRunOf(box, "$0; exit 7", "t.gpurr").expect(7);
  CHECK(!box.info("base.gpurr").contains("failure"));
  CHECK(box.info()["launches"] == box.info("base.gpurr")["launches"]);
  CHECK_THAT(box.gpurr({"info", "t.gpurr"}).out, has("exited with status 7 after it read results back"));
  CHECK_THAT(box.gpurr({"compare", "base.gpurr", "t.gpurr"}).expect(3).out, has("status 7"));
}

TEST_CASE("the trace of a program that failed still replays, and its replays keep the status") {
  const Sandbox box;
  box.gpurr({"record", "-o", "t.gpurr", "--", "sh", "-c", "$0 basic; exit 7", builtPath("test-programs/scenarios")})
      .expect(7);
  box.replayOnHardware({"--strict", "-o", "run.gpurr"}).expect();
  CHECK(box.info("run.gpurr")["failure"] == "the program exited with status 7");
}

}  // namespace gpurr::test
