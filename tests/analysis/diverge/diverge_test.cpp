#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

void recordAs(const Sandbox& box, const std::string& name, const std::string& scenario, Arguments flags = {}) {
  if (scenario.starts_with("model")) flags.insert(flags.end(), {"--window", "profiler"});
  box.record(scenario, flags).expect();
  std::filesystem::rename(box.path("t.gpurr"), box.path(name));
}

nlohmann::json diverge(const Sandbox& box, int status, Arguments flags = {}) {
  flags.insert(flags.begin(), {"diverge", "a", "b", "--json"});
  return box.gpurr(flags).expect(status).json();
}

}  // namespace

TEST_CASE("recordings that compute alike do not diverge, wherever their memory is", "[any-driver]") {
  const auto [first, second] = GENERATE(table<std::string, std::string>({{"model", "model-moved"},
                                                                         {"basic", "basic"},
                                                                         {"hidden-globals", "hidden-globals"},
                                                                         {"lifetimes", "lifetimes"},
                                                                         {"streams", "streams"},
                                                                         {"long-graph", "long-graph"}}));
  CAPTURE(second);
  const Sandbox box;
  recordAs(box, "a", first);
  recordAs(box, "b", second, {"--address-offset", "1GiB"});
  const nlohmann::json result = diverge(box, 0);
  CHECK(result["verdict"] == "same");
  CHECK(result["first"].is_null());
  CHECK(result["agreeing_launches"] == box.info("a")["launches"]);
}

TEST_CASE("diverge names the first launch that differs, and why", "[any-driver]") {
  const auto [scenario, kernel, cause, detail] = GENERATE(table<std::string, std::string, std::string, std::string>(
      {{"model-salt", "mix", "arguments", "argument 2: 2 -> 99"},
       {"model-weight", "mix", "inputs", "gives the same outputs"},
       {"model-extra", "mixTable", "code", "launch 5 (mix) then gets other inputs"}}));
  const Sandbox box;
  recordAs(box, "a", "model-moved");
  recordAs(box, "b", scenario, {"--address-offset", "1GiB"});
  const nlohmann::json first = diverge(box, 1)["first"];
  CHECK(first["launch"] == 4);
  CHECK(first["kernel"] == kernel);
  CHECK(first["cause"] == cause);
  CHECK_THAT(first["detail"], has(detail));
  CHECK_THAT(box.gpurr({"diverge", "a", "b"}).expect(1).out, has("first difference: launch 4 (" + kernel + ")"));
}

TEST_CASE("other code under one name diverges, unless a tolerance covers it") {
  Sandbox box;
  recordAs(box, "a", "model");
  std::filesystem::copy(builtPath("test-programs/scenarios"), box.path("scenarios"));
  std::filesystem::copy(builtPath("test-programs/rebuilt.ptx"), box.path("kernels.ptx"));
  box.set("LD_LIBRARY_PATH", builtPath("stand-in") + ":" + builtPath("lib") + ":" + builtPath("lib/libsmctrl"));
  box.gpurr({"record", "-o", "b", "--window", "profiler", "--", "./scenarios", "model"}).expect();
  const nlohmann::json first = diverge(box, 1)["first"];
  CHECK(first["launch"] == 1);
  CHECK(first["cause"] == "code");
  CHECK(diverge(box, 0, {"--tolerance", "f32:1e-6"})["verdict"] == "same");
  CHECK(diverge(box, 1, {"--tolerance", "f32:1e-9"})["first"]["launch"] == 1);
}

TEST_CASE("a launch without a counterpart is never called the same") {
  const Sandbox box;
  recordAs(box, "a", "model");
  recordAs(box, "b", "model-aside");
  const nlohmann::json result = diverge(box, 3);
  CHECK(result["verdict"] == "inconclusive");
  CHECK_THAT(result["doubts"][0], has("launch 4 (mixTable) of b"));
}

TEST_CASE("replays that agree with each other but not with a recording are inconclusive") {
  const Sandbox box;
  recordAs(box, "a", "differs-beside-shared");
  std::filesystem::copy(box.path("a"), box.path("b"));
  CHECK_THAT(diverge(box, 3)["doubts"][0], has("unlike the recording's"));
  box.gpurr({"diverge", "a"}).expect(3);
}

TEST_CASE("kernels that vary from run to run are all named", "[any-driver]") {
  const Sandbox box;
  recordAs(box, "a", "atomics");
  const nlohmann::json alone = box.gpurr({"diverge", "a", "--json"}).expect(1).json();
  REQUIRE(alone["kernels"].size() == 2);
  CHECK(alone["kernels"][0]["kernel"] == "accumulate");
  CHECK(alone["kernels"][0]["launches"] >= 2);  // sums that keep their exponent round alike in any order
  CHECK(alone["kernels"][1]["kernel"] == "takeSlots");
  CHECK(alone["kernels"][1]["depends_on"] == "run");

  recordAs(box, "b", "atomics");
  CHECK(diverge(box, 1)["first"]["cause"] == "result");
}

TEST_CASE("a kernel whose results depend on the mask is named, and not those after it", "[any-driver]") {
  const Sandbox box;
  recordAs(box, "a", "depends-on-mask");
  box.gpurr({"diverge", "a"}).expect();
  const nlohmann::json result =
      box.gpurr({"diverge", "a", "--partition", "all", "--partition", "sm:0-15", "--json"}).expect(1).json();
  REQUIRE(result["kernels"].size() == 1);
  CHECK(result["kernels"][0]["kernel"] == "lastSm");
  CHECK(result["kernels"][0]["depends_on"] == "partition");
  CHECK(result["agreeing_launches"] == 1);
}

TEST_CASE("diverge refuses what it cannot run") {
  const Sandbox box;
  recordAs(box, "a", "basic");
  recordAs(box, "bare", "basic", {"--no-data"});
  CHECK_THAT(box.gpurr({"diverge", "a", "bare"}).expect(2).err, has("bare") && has("no code or memory"));
  CHECK_THAT(box.gpurr({"diverge", "a", "a", "a"}).expect(2).err, has("one trace or two"));
  CHECK_THAT(box.gpurr({"diverge", "a", "--repeat", "1"}).expect(2).err, has("--repeat must be 2 or more"));
  CHECK_THAT(box.gpurr({"diverge", "a", "--tolerance", "f32:1"}).expect(2).err, has("is for two traces"));
}

}  // namespace gpurr::test
