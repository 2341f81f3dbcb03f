#include <nlohmann/json.hpp>

#include "replayer/extract/launch_source.h"
#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

Outcome extract(const Sandbox& box, Arguments flags) {
  flags.insert(flags.begin(), {"extract", "t.gpurr", "-o", "out", "--json"});
  return box.gpurr(flags);
}

Outcome make(const Sandbox& box, const std::string& more = "REPEAT=3") {
  Arguments command = {"make", "-s", "-C", "out", "run", "CXXFLAGS=-O0 -Wall -Wextra -Werror", more};
  if (!onRealGpu()) command.push_back("CUDA_HOME=" GPURR_CUDA_HOME);
  return box.run(command);
}

void flip(const Sandbox& box, const std::string& file, size_t at) {
  std::string bytes = box.read(file);
  bytes.at(at) ^= 0x40;
  box.write(file, bytes);
}

std::string firstIn(const Sandbox& box, const std::string& folder) {
  return folder + "/" + std::filesystem::directory_iterator(box.path(folder))->path().filename().string();
}

}  // namespace

TEST_CASE("one layer's launch is extracted with only its own memory, and checks it", "[any-driver]") {
  const Sandbox box;
  box.record("deep-model", {"--window", "profiler"}).expect();
  const Outcome outcome = extract(box, {"--launch", "24"}).expect();
  CHECK_THAT(outcome.err, has("holds the program's data"));
  CHECK(outcome.json()["kernel"] == "mix");
  CHECK(outcome.json()["check"] == "exact");
  // The data and one layer's weights, out of one allocation of 81 MiB, and the module's table.
  CHECK(outcome.json()["input_bytes"] == 6 * kMiB + 64);
  CHECK(outcome.json()["folder_bytes"] < std::filesystem::file_size(box.path("t.gpurr")) / 4);
  CHECK_THAT(make(box).expect().out, has("PASSED: the results are identical") && has("time: median"));

  for (const auto& file : std::filesystem::directory_iterator(box.path("out/memory"))) {
    if (file.path().string().ends_with(format("+{}.bin", 45 * kMiB))) flip(box, file.path(), 3 * kMiB - 1);
  }
  CHECK_THAT(make(box).expect(2).out,
             has("1 of 393216 words differ") && has("not as it was extracted") && has("FAILED"));
  CHECK(box.run({"out/launch"}).status == 1);
}

TEST_CASE("pointers in memory, globals and graph nodes are extracted", "[any-driver]") {
  const auto [scenario, launch] = GENERATE(table<std::string, std::string>(
      {{"basic", "1"}, {"globals", "1"}, {"hidden-globals", "3"}, {"long-graph", "3"}}));
  CAPTURE(scenario);
  const Sandbox box;
  box.record(scenario).expect();
  CHECK(extract(box, {"--launch", launch}).expect().json()["result_bytes"] > 0);
  CHECK_THAT(make(box).expect().out, has("PASSED"));
  flip(box, firstIn(box, "out/expected"), 0);
  CHECK_THAT(make(box).expect(2).out, has("words differ"));
}

TEST_CASE("a folder takes other code, and holds it to the tolerance", "[any-driver]") {
  const Sandbox box;
  box.record("thirds").expect();
  const bool isLoose = GENERATE(true, false);
  extract(box, {"--kernel", "thi*", "--tolerance", isLoose ? "f32:1e-6" : "f32:1e-9"}).expect();
  CHECK_THAT(make(box, "CODE=" + builtPath("test-programs/rebuilt.ptx")).out,
             has(isLoose ? "PASSED: the results are within their tolerances" : "FAILED"));
}

TEST_CASE("sums of atomics are checked within their noise", "[any-driver]") {
  const Sandbox box;
  box.record("atomics").expect();
  const Outcome outcome = extract(box, {"--kernel", "accumulate"}).expect();
  CHECK_THAT(outcome.err, has("3 launches match") && has("vary from run to run"));
  CHECK(outcome.json()["check"] == "within_tolerance");
  CHECK_THAT(make(box).expect().out, has("PASSED"));
  flip(box, firstIn(box, "out/expected"), 2);
  CHECK_THAT(make(box).expect(2).out, has("1 of 512 words differ"));
}

TEST_CASE("a result that is all noise does not pass") {
  const Sandbox box;
  box.record("atomics").expect();
  CHECK(extract(box, {"--kernel", "takeSlots"}).expect().json()["check"] == "partial");
  CHECK_THAT(make(box).expect(2).out, has("NOT CHECKED"));
  CHECK(box.run({"out/launch"}).status == 3);
}

TEST_CASE("a launch that faults is extracted, and faults in its folder") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_FAULT", "gather");
  CHECK_THAT(extract(box, {"--launch", "2"}).expect(1).err, has("faulted") && has("launch 1 (gather)"));
  CHECK(!box.exists("out"));
  const nlohmann::json result = extract(box, {"--launch", "1"}).expect().json();
  CHECK_THAT(result["fault"], has("CUDA_ERROR_ILLEGAL_ADDRESS"));
  CHECK(result["input_bytes"] > 3 * 4096);
  CHECK_THAT(make(box).expect(2).out, has("FAILED: the launch gave CUDA_ERROR_ILLEGAL_ADDRESS"));
  box.set("STAND_IN_FAULT", "");
  CHECK_THAT(make(box).expect(2).out, has("NOT CHECKED"));
}

TEST_CASE("extract refuses what it cannot do, and loses nothing") {
  const Sandbox box;
  box.record("basic").expect();
  CHECK_THAT(extract(box, {}).expect(2).err, has("either --launch or --kernel"));
  CHECK_THAT(extract(box, {"--launch", "3"}).expect(2).err, has("has 3 launches"));
  CHECK_THAT(extract(box, {"--kernel", "gemm"}).expect(2).err, has("no kernel of t.gpurr matches 'gemm'"));
  CHECK_THAT(extract(box, {"--launch", "0", "--partition", "32"}).expect(2).err, has("for GPGPU-Sim"));
  CHECK_THAT(box.gpurr({"extract", "t.gpurr", "--launch", "0", "-o", "no/such"}).expect(2).err,
             has("cannot write no/such"));
  CHECK(!box.exists("out"));

  std::filesystem::create_directory(box.path("out"));
  extract(box, {"--launch", "0"}).expect();
  box.write("out/launch.cpp", "edited");
  CHECK_THAT(extract(box, {"--launch", "0"}).expect(2).err, has("is there already"));
  CHECK(box.read("out/launch.cpp") == "edited");

  std::filesystem::remove_all(box.path("out"));
  box.record("arrays").expect();
  CHECK_THAT(extract(box, {"--kernel", "fetch"}).expect(2).err, has("shows a CUDA array"));
}

TEST_CASE("the form for GPGPU-Sim has one kernel and a partition's SMs") {
  const Sandbox box;
  box.record("nondeterministic").expect();
  CHECK_THAT(extract(box, {"--kernel", "readClock", "--for", "gpgpu-sim"}).expect(1).err,
             has("does not support %globaltimer"));
  CHECK(extract(box, {"--kernel", "mix", "--for", "GPGPU-Sim", "--partition", "50%"}).expect().json()["sm_count"] ==
        66);
  CHECK_THAT(box.read("out/Makefile"), has("SMS ?= 66"));
  CHECK_THAT(box.read("out/kernel.ptx"), has(".entry mix(") && !has("globaltimer") && !has("table"));
  CHECK_THAT(box.read("out/launch.cpp"), !has("table"));
  box.run({GPURR_CUDA_HOME "/bin/ptxas", "-arch=sm_90", "out/kernel.ptx"}).expect();
}

TEST_CASE("names from a trace stay text in a folder's source") {
  Trace trace{.name = "a\n#error b\\"};
  trace.functions = {{.name = "k\"); system(\"x\n#error c\\", .parameters = {{0, 4}}}};
  trace.operations = {{Launch{.arguments = Bytes(4)}}};
  const KernelCode code{.parameterNames = {"n\"\n"}, .parameterTypes = {"int\\"}};
  const std::string source = launchSourceOf({.trace = trace, .fault = "\"\n"}, code, {});
  CHECK_THAT(source,
             has(R"(launch.kernel = "k\042); system(\042x\012#error c\134";)") && has(R"({"n\042\012", 0, 4,)"));
  CHECK_THAT(source, !has("\n#error") && !has("\\\n"));
}

}  // namespace gpurr::test
