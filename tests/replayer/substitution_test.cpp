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

TEST_CASE("a wrong kernel fails although its output is overwritten", "[any-driver]") {
  const Sandbox box;
  box.record("third-overwritten").expect();
  const Outcome wrong = substitute(box, {"--threshold", "100%", "--json"}).expect(1);
  CHECK_THAT(wrong.err, has("the first is launch 0 (third)") && has("largest error") && has("results: DIFFERENT"));
  CHECK(wrong.json()["verdict"] == "worse");
  CHECK(wrong.json()["new"]["verified"] == false);
  CHECK(wrong.json()["outputs"]["first_different"] == 0);

  const nlohmann::json outputs =
      substitute(box, {"--threshold", "100%", "--tolerance", "f32:1e-6", "--strict", "--json"})
          .expect()
          .json()["outputs"];
  CHECK(outputs["within_tolerance"] == 1);
  CHECK(outputs["identical"] == 1);
  // One unit in the last place.
  CHECK(outputs["largest_error"]["f32"] > 0x1p-24);
  CHECK(outputs["largest_error"]["f32"] <= 0x1p-23);
}

TEST_CASE("errors that later launches enlarge fail, unless that is allowed") {
  const Sandbox box;
  box.record("third-amplified").expect();
  CHECK_THAT(substitute(box, {"--tolerance", "f32:1e-6"}).expect(1).err, has("--allow-drift accepts that"));
  CHECK_THAT(substitute(box, {"--tolerance", "f32:1e-6", "--allow-drift"}).expect().err, has("results: not verified"));
  substitute(box, {"--tolerance", "f32:1e-6", "--allow-drift", "--strict"}).expect(3);
  substitute(box, {"--tolerance", "f32:1e-9", "--allow-drift"}).expect(1);
}

TEST_CASE("outputs that vary are held to the recorded kernel's spread", "[any-driver]") {
  const Sandbox box;
  box.record("atomics").expect();
  const std::string build = builtPath("test-programs/rebuilt.ptx") + "@kernel=accumulate";
  const Outcome outcome = box.gpurr({"replay", "t.gpurr", "--substitute", build, "--threshold", "100%", "--json"});
  const nlohmann::json outputs = outcome.expect().json()["outputs"];
  CHECK(outputs["within_spread"] >= 2);
  CHECK(outputs["within_spread"].get<int>() + outputs["identical"].get<int>() == 3);
}

TEST_CASE("a kernel whose outputs are there already proves nothing") {
  const Sandbox box;
  box.record("repeats-itself", {"--window", "profiler"}).expect();
  const std::string same = builtPath("test-programs/kernels.ptx");
  const Outcome outcome = box.gpurr({"replay", "t.gpurr", "--substitute", same, "--substitute", same}).expect(3);
  CHECK_THAT(outcome.out, has("unchecked: ") && has("a kernel that did nothing would match too"));
}

TEST_CASE("candidates bring their own shapes, and the correct ones are ranked") {
  Sandbox box;
  box.set("CUDACXX", GPURR_CUDA_HOME "/bin/nvcc");
  box.record("model", {"--window", "profiler"}).expect();
  box.write("third.cu", R"(extern "C" __global__ void __launch_bounds__(THREADS) third(float*, const int*, int) {})");
  const std::string same = builtPath("test-programs/kernels.ptx") + "@kernel=third,";
  // On the stand-in, a launch takes the same time for each wave of blocks.
  const Arguments builds = {same + "grid=*1000",
                            builtPath("test-programs/rebuilt.ptx"),
                            "third.cu@define=THREADS=64",
                            same + "grid=528,shared=100KiB",
                            "third.cu@define=THREADS=64,block=/4",
                            "third.cu"};
  Arguments command = {"replay", "t.gpurr", "--repeat", "3"};
  for (const std::string& build : builds) command.insert(command.end(), {"--substitute", build});
  CHECK_THAT(box.gpurr(command).expect(1).out, has("step rank") && has("wrong: " + builds[1]));
  command.emplace_back("--json");
  const nlohmann::json ranked = box.gpurr(command).expect(1).json()["candidates"];

  REQUIRE(ranked.size() == builds.size());
  size_t place = 0;
  for (const size_t index : {4, 3, 0, 1, 2, 5}) CHECK(ranked[place++]["name"] == builds[index]);
  CHECK(ranked[0]["own_ratio"] == 1);
  CHECK(ranked[2]["step_rank"] == 3);
  CHECK(ranked[2]["own_ratio"] > ranked[2]["step_ratio"]);
  CHECK(ranked[3]["status"] == "wrong");
  CHECK(ranked[3]["own_rank"].is_null());
  CHECK_THAT(ranked[4]["why"], has("does not take the recorded blocks of 256 threads"));
  CHECK_THAT(ranked[5]["why"], has("does not compile") && has("THREADS"));
}

TEST_CASE("a kernel that requires a block gets it, and settings that mean nothing are refused") {
  const Sandbox box;
  box.record("model", {"--window", "profiler"}).expect();
  box.write("a@b=c.ptx",
            ".version 8.0\n.target sm_75\n.address_size 64\n"
            ".visible .entry third(.param .u64 a, .param .u64 b, .param .u32 c) .reqntid 64 { ret; }");
  const auto with = [&](const std::string& build) { return box.gpurr({"replay", "t.gpurr", "--substitute", build}); };
  CHECK_THAT(with("a@b=c.ptx").expect().err, has("requires blocks of 64 threads"));
  CHECK_THAT(with("a@b=c.ptx@block=32").expect(3).err, has("does not take blocks of 32 threads"));
  CHECK_THAT(with("a@b=c.ptx@grid=0").expect(2).err, has("not a grid or a block"));
  CHECK_THAT(with("a@b=c.ptx@grid=1x*70000").expect(2).err, has("too large"));
  CHECK_THAT(with("a@b=c.ptx@warps=4").expect(2).err, has("'warps' is not a setting"));
  CHECK_THAT(with("a@b=c.ptx@define=N=4").expect(2).err, has("compiled already"));
  CHECK_THAT(with(builtPath("test-programs/kernels.ptx") + "@grid=8").expect(2).err, has("replaces 2 kernels"));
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
