// The windows of a live service, NVTX ranges, and trimming.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

void checkWholeAndVerified(const Sandbox& box, const std::string& trace) {
  CHECK(box.info(trace)["complete"] == true);
  CHECK(box.info(trace)["launches"] > 0);
  CHECK_THAT(box.gpurr({"replay", trace, "--backend", "hw", "--repeat", "1"}).expect().out, has("memory     verified"));
}

// `script` runs beside the service, with gpurr as $0 and the recorder's pid as $R.
Outcome serveWhile(const Sandbox& box, const std::string& window, const std::string& script) {
  const std::string whole = R"sh(await() { for i in $(seq 600); do grep -qs "$1" "$2" && return; sleep 0.05; done; }
    "$0" record -o t.gpurr --window "$2" -- "$1" service 2>said & R=$!
    until [ -e serving ]; do sleep 0.02; done
    )sh" + script + "\n touch stop; wait $R";
  return box.run({"sh", "-c", whole, builtPath("bin/gpurr"), builtPath("test-programs/scenarios"), window});
}

}  // namespace

TEST_CASE("windows by launch and by NVTX range hold exactly that work", "[any-driver]") {
  const auto expected = GENERATE(std::pair("launches:1+3", Salts{1, 2, 3}), std::pair("nvtx:app::step", Salts{0, 1}),
                                 std::pair("nvtx:app::step:2", Salts{2, 3}), std::pair("nvtx:inner:3", Salts{5}));
  const Sandbox box;
  box.record("ranges", {"--window", expected.first}).expect();
  CHECK(saltsIn(traceIn(box)) == expected.second);
  CHECK(box.info()["window"] == expected.first);
  CHECK(!box.exists("t.2.gpurr"));
  checkWholeAndVerified(box, "t.gpurr");
}

TEST_CASE("a window that never opens, or is misspelt, is reported") {
  const Sandbox box;
  CHECK_THAT(box.record("ranges", {"--window", "nvtx:inner:4"}).expect().err, has("'nvtx:inner:4' never opened"));
  for (const char* window : {"launches:5", "launches:5+0", "time:1+2", "nvtx:", "nvtx:a:0"})
    box.record("ranges", {"--window", window}).expect(2);
}

TEST_CASE("NVTX ranges name the work in every output") {
  const Sandbox box;
  box.record("ranges").expect();
  CHECK(box.info()["ranges"] == nlohmann::json{{"app::step", 3}, {"inner", 3}});
  const nlohmann::json launches = box.replayOnHardware({"--json", "-o", "run.gpurr"}).expect().json()["launches"];
  CHECK(launches[2]["range"] == "app::step");
  CHECK(launches[3]["range"] == "inner");
  CHECK_THAT(box.gpurr({"dump", "t.gpurr"}).expect().out, has("range=inner"));
  const nlohmann::json ranges = box.gpurr({"compare", "run.gpurr", "run.gpurr", "--json"}).expect().json()["ranges"];
  CHECK(ranges[0]["name"] == "app::step");
  CHECK(ranges[0]["new_ns"] == 2 * ranges[1]["new_ns"].get<int>());
}

TEST_CASE("a range's name in wide characters is kept") {
  const Sandbox box;
  box.record("wide-range").expect();
  CHECK(box.info()["ranges"] == nlohmann::json{{"größe 模型", 1}});
}

TEST_CASE("a timed window opens and closes while two threads launch", "[any-driver]") {
  const Sandbox box;
  serveWhile(box, "time:1500ms+300ms", "await 'wrote t.gpurr' said").expect();
  checkWholeAndVerified(box, "t.gpurr");
  CHECK(saltsIn(traceIn(box)).at(0) > 0);
}

TEST_CASE("triggers open any number of windows", "[any-driver]") {
  const Sandbox box;
  serveWhile(box, "signal", R"sh("$0" trigger $R --for 300ms; await 'wrote t.gpurr' said
    "$0" trigger $(cat /proc/$R/task/$R/children); await GPURR t.2.gpurr; sleep 0.5
    "$0" trigger $R; await 'wrote t.2.gpurr' said; cp said said-while-serving)sh")
      .expect();
  CHECK_THAT(box.read("said-while-serving"), has("wrote t.gpurr") && has("wrote t.2.gpurr"));
  for (const char* trace : {"t.gpurr", "t.2.gpurr"}) checkWholeAndVerified(box, trace);
  CHECK(!box.exists("t.3.gpurr"));
  CHECK_THAT(box.gpurr({"trigger", "1"}).expect(2).err, has("in no recording"));
}

TEST_CASE("a trimmed trace times only its span, and is verified if it keeps its end", "[any-driver]") {
  const Sandbox box;
  box.record("ranges").expect();
  box.gpurr({"trim", "t.gpurr", "--launches", "4-", "-o", "end.gpurr"}).expect();
  const nlohmann::json run = box.gpurr({"replay", "end.gpurr", "--backend", "hw", "--json"}).expect().json();
  CHECK(run["memory"]["identical"] == 1);
  REQUIRE(run["launches"].size() == 2);
  CHECK(run["launches"][0]["index"] == 4);
  CHECK(run["launches"][0]["start_ns"] == 0);

  CHECK_THAT(box.gpurr({"trim", "t.gpurr", "--launches", "1-2", "-o", "middle.gpurr"}).expect().err,
             has("cannot be verified"));
  CHECK_THAT(box.gpurr({"replay", "middle.gpurr", "--backend", "hw"}).expect().out, has("not verified"));
}

}  // namespace gpurr::test
