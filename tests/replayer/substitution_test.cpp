#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

// The stand-in driver loads only PTX.
Outcome substitute(const Sandbox& box, Arguments flags = {}) {
  flags.insert(flags.begin(), {"replay", "t.gpurr", "--substitute",
                               builtPath(onRealGpu() ? "test-programs/librebuilt.so" : "test-programs/rebuilt.ptx")});
  return box.gpurr(flags);
}

}  // namespace

TEST_CASE("a kernel that a new build made slower is named") {
  const Sandbox box;
  box.record("pausing").expect();
  const Outcome outcome = substitute(box, {"--threshold", "3%", "--json", "-o", "new.gpurr"}).expect(1);
  CHECK(outcome.json()["verdict"] == "slower");
  CHECK(outcome.json()["kernels"][0]["name"] == "linger");
  CHECK_THAT(outcome.err, has("1 of 1 kernel replaced") && has("results: verified"));
  CHECK(box.info("new.gpurr")["runs"].size() == 1);
  CHECK_THAT(substitute(box, {"--threshold", "10%"}).expect().out, has("verdict: same"));
}

TEST_CASE("new kernels get the recorded arguments and globals", "[any-driver]") {
  const Sandbox box;
  box.record(GENERATE("basic", "globals", "hidden-globals", "long-graph")).expect();
  const nlohmann::json run = substitute(box, {"--threshold", "100%", "--json"}).expect().json()["new"];
  CHECK(run["memory"]["identical"] > 0);
  for (const char* kind : {"memory", "globals", "copies_to_host"}) CHECK(run[kind]["different"] == 0);
}

TEST_CASE("other results fail, unless they are within the tolerance", "[any-driver]") {
  const Sandbox box;
  box.record("thirds").expect();
  CHECK_THAT(substitute(box, {"--threshold", "100%"}).expect(1).err, has("results: DIFFERENT"));
  CHECK_THAT(substitute(box, {"--threshold", "100%", "--tolerance", "f32:1e-9"}).expect(1).err,
             has("differs from the recording"));
  const nlohmann::json run =
      substitute(box, {"--threshold", "100%", "--tolerance", "f32:1e-6", "--json"}).expect().json()["new"];
  CHECK(run["memory"]["within_tolerance"] == 1);
  CHECK(run["copies_to_host"]["within_tolerance"] == 1);
}

TEST_CASE("what did not match and what could not be checked are listed") {
  const Sandbox box;
  box.record("nondeterministic").expect();
  CHECK_THAT(substitute(box).expect().err,
             has("readClock is not replaced: its parameters are laid out differently") && has("could not be checked"));

  box.write("other.ptx", ".version 8.0\n.target sm_75\n.visible .entry other() { ret; }");
  const Outcome none =
      box.gpurr({"replay", "t.gpurr", "--substitute", "other.ptx", "--junit", "j.xml", "--json"}).expect(3);
  CHECK_THAT(none.err, has("mix is not replaced: other.ptx has no kernel of that name"));
  CHECK(none.json()["verdict"] == "inconclusive");
  CHECK_THAT(box.read("j.xml"), has("no kernel of other.ptx matches"));
  CHECK_THAT(substitute(box, {"-o", "f", "--junit", "./f"}).expect(2).err, has("two outputs"));
  CHECK_THAT(box.gpurr({"replay", "t.gpurr", "--tolerance", "f32:1"}).expect(2).err,
             has("--tolerance is for --substitute"));
}

}  // namespace gpurr::test
