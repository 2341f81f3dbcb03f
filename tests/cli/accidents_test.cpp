// Slips in a CI script must not let the gate pass, or destroy a trace.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {

TEST_CASE("an empty argument is an error, and a value that replaces another is pointed out") {
  const Sandbox box;
  const std::string heat = sourcePath("traces/samples/heat.gpurr");
  CHECK_THAT(box.gpurr({"compare", heat, ""}).expect(2).err, has("NEW") && has("empty"));
  CHECK_THAT(box.gpurr({"compare", heat, heat, "--junit", ""}).expect(2).err, has("--junit") && has("empty"));
  CHECK_THAT(box.gpurr({"compare", heat, heat, "--threshold", "1%", "--threshold", "9%"}).expect().err,
             has("'9%' replaces '1%'"));
  CHECK(box.gpurr({"compare", heat, heat, "--threshold", "1%", "--threshold", "1%"}).status == 0);
  CHECK(box.gpurr({"replay", heat, "--backend", "sim", "--partition", "50%", "--partition", "all"}).status == 0);
}

TEST_CASE("a second file of limits is refused, since the first would be dropped") {
  const Sandbox box;
  const std::string heat = sourcePath("traces/samples/heat.gpurr");
  box.write("strict.toml", "max_time = '1us'");
  box.write("loose.toml", "threshold = '5%'");
  CHECK_THAT(box.gpurr({"compare", heat, heat, "--limits", "strict.toml", "--limits", "loose.toml"}).expect(2).err,
             has("'strict.toml' and 'loose.toml'"));
}

TEST_CASE("no report is written over a trace") {
  const Sandbox box;
  const std::string heat = sourcePath("traces/samples/heat.gpurr");
  std::filesystem::copy_file(heat, box.path("base.gpurr"));
  const std::string before = box.read("base.gpurr");
  for (const Arguments& command :
       {Arguments{"compare", "--junit", "base.gpurr", heat}, Arguments{"compare", "--markdown", "base.gpurr", heat},
        Arguments{"report", "-o", "base.gpurr", heat}}) {
    CHECK_THAT(box.gpurr(command).expect(2).err, has("base.gpurr is a trace"));
  }
  CHECK(box.read("base.gpurr") == before);
}

TEST_CASE("every format of a comparison names the cause") {
  const Sandbox box;
  const std::string heat = sourcePath("traces/samples/heat.gpurr");
  box.gpurr({"replay", heat, "--backend", "sim", "-o", "a.gpurr"}).expect();
  box.gpurr({"replay", heat, "--backend", "sim", "--partition", "16", "-o", "b.gpurr"}).expect();
  for (const char* format : {"table", "json", "markdown", "junit"})
    CHECK_THAT(box.gpurr({"compare", "a.gpurr", "b.gpurr", "--format", format}).expect(1).out, has("ran elsewhere"));
  CHECK(box.gpurr({"compare", "a.gpurr", "b.gpurr", "--json"}).json()["causes"][0]["kind"] == "placement");
  box.gpurr({"report", "a.gpurr", "b.gpurr", "-o", "page.html"}).expect();
  CHECK_THAT(box.read("page.html"), has("Cause: the work of"));
}

TEST_CASE("a profile of an early Kineto names its GPU") {
  const Sandbox box;
  box.write("p.json", R"({"computeProperties": [{"id": 0, "name": "V100", "major": 7, "minor": 0,
    "multiProcessorCount": 80}], "traceEvents": [{"ph": "X", "cat": "kernel", "name": "k", "ts": 1, "dur": 5,
    "args": {"device": 0, "stream": 7, "grid": [1, 1, 1], "block": [32, 1, 1]}}]})");
  box.gpurr({"import", "p.json", "-o", "t.gpurr"}).expect();
  CHECK_THAT(box.gpurr({"info", "t.gpurr"}).out, has("(sm_70), 80 SMs"));
}

}  // namespace gpurr::test
