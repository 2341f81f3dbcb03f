// Recording on the virtual device, held against what an H100 did with the same programs.
#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

// Registers, and so much else, are those of the nvcc that built what the card ran.
constexpr bool kHasSameCompiler = GPURR_TOOLKIT_VERSION == 1300;

Outcome dryRun(const Sandbox& box, const Arguments& command, Arguments flags = {},
               const std::string& output = "t.gpurr") {
  flags.insert(flags.begin(), {"record", "--virtual", "h100", "-o", output});
  flags.insert(flags.end(), {"--", builtPath(command.front())});
  flags.insert(flags.end(), command.begin() + 1, command.end());
  return box.gpurr(flags);
}

std::string fromCard(const std::string& name) {
  return std::string(textOf(File::openToRead(sourcePath("tests/data/h100/" + name)).readAll()));
}

void checkSameLaunches(const Trace& dry, const Trace& real) {
  const std::vector<Operation> ours = launchesIn(dry);
  const std::vector<Operation> theirs = launchesIn(real);
  REQUIRE(ours.size() == theirs.size());
  for (size_t index = 0; index < ours.size(); ++index) {
    const Launch& one = *ours[index].as<Launch>();
    const Launch& other = *theirs[index].as<Launch>();
    CAPTURE(index, dry[one.function].name);
    CHECK(dry[one.function].name == real[other.function].name);
    CHECK(std::tie(one.grid, one.block, one.cluster, one.dynamicSharedBytes, one.cooperative) ==
          std::tie(other.grid, other.block, other.cluster, other.dynamicSharedBytes, other.cooperative));
    CHECK(one.arguments.size() == other.arguments.size());
    CHECK(dry[one.function].parameters == real[other.function].parameters);
    CHECK(dry[ours[index].stream] == real[theirs[index].stream]);
    for (const auto& [attribute, value] : kHasSameCompiler ? real[other.function].attributes : Function().attributes) {
      CAPTURE(number(attribute));
      CHECK(dry[one.function].attribute(attribute) == value);
    }
  }
}

}  // namespace

TEST_CASE("the example's dry run has the launches that an H100 recorded") {
  const Sandbox box;
  CHECK_THAT(dryRun(box, {"bin/heat-shared"}).expect().err,
             has("no kernel is executed") && has("reads back memory that countWarm"));
  CHECK(box.info()["origin"] == "dry-run");
  CHECK(box.info()["complete"] == true);
  checkSameLaunches(traceIn(box), loadTrace(File::openToRead(sourcePath("traces/samples/heat.gpurr"))));
}

TEST_CASE("the virtual runtime answers and refuses as an H100's does") {
  const Sandbox box;
  const Outcome outcome = dryRun(box, {"test-programs/runtime-calls"}).expect();
  if (kHasSameCompiler) CHECK(outcome.out == fromCard("runtime-calls.txt"));
  CHECK_THAT(outcome.err, !has("reads back"));
  CHECK(box.info()["complete"] == true);
  checkSameLaunches(traceIn(box), loadTrace(File::openToRead(sourcePath("tests/data/h100/runtime-calls.gpurr"))));
}

TEST_CASE("compare fails a build whose registers cost occupancy") {
  const Sandbox box;
  dryRun(box, {"test-programs/runtime-calls-lean"}, {}, "lean.gpurr").expect();
  dryRun(box, {"test-programs/runtime-calls"}).expect();
  CHECK_THAT(box.gpurr({"compare", "lean.gpurr", "t.gpurr"}).expect(1).out,
             has("hungry") && has("occupancy") && has("verdict: worse"));
  box.gpurr({"compare", "t.gpurr", "t.gpurr"}).expect();
}

TEST_CASE("a dry run is simulated in waves, or with times that are called borrowed") {
  const Sandbox box;
  dryRun(box, {"bin/heat-shared"}).expect();
  const nlohmann::json waves = box.gpurr({"replay", "t.gpurr", "--partition", "50%", "--json"}).expect().json();
  CHECK(!waves.contains("total_ns"));
  CHECK(waves["launches"][0]["end_wave"] == divideUp(16384, 66 * 8));

  const std::string baseline = sourcePath("traces/samples/heat.gpurr");
  dryRun(box, {"bin/heat-shared"}, {"--times-from", baseline}).expect();
  CHECK(box.info()["runs"].back()["backend"] == "borrowed");
  // The code is the sample's only if nvcc and its flags were the same.
  const Outcome gate = box.gpurr({"compare", baseline, "t.gpurr", "--base-run", "0", "--allow-mixed"});
  CHECK(gate.status == (has("code changed").match(gate.out) ? 3 : 0));
  const Outcome borrowed = box.gpurr({"replay", "t.gpurr", "--json"}).expect();
  CHECK_THAT(borrowed.err, has("borrowed"));
  const double recorded = box.gpurr({"replay", baseline, "--backend", "sim", "--json"}).expect().json()["total_ns"];
  CHECK_THAT(borrowed.json()["total_ns"].get<double>(), Catch::Matchers::WithinRel(recorded, 0.05));

  box.gpurr({"trim", baseline, "--launches", "0-5", "--no-data", "-o", "start.gpurr"}).expect();
  CHECK_THAT(dryRun(box, {"bin/heat-shared"}, {"--times-from", "start.gpurr"}).expect().err,
             has("has no time for histogram"));
  CHECK_THAT(box.gpurr({"compare", "t.gpurr", "t.gpurr"}).expect(3).out, has("no time was borrowed"));
}

TEST_CASE("programs written against the driver, and libraries that are opened later, record too") {
  const Sandbox box;
  CHECK_THAT(dryRun(box, {"test-programs/scenarios", "basic"}).expect().err, has("has only PTX"));
  CHECK(box.info()["launches"] == 3);
  dryRun(box, {"test-programs/twins"});
  CHECK(box.info()["modules"].size() == 2);
}

TEST_CASE("what the virtual device cannot do is named, with a way out") {
  const Sandbox box;
  const Outcome unsupported = dryRun(box, {"test-programs/runtime-calls", "ipc"}).expect();
  CHECK_THAT(unsupported.out, has("ipc: cudaErrorNotSupported"));
  CHECK_THAT(unsupported.err, has("cudaIpcGetMemHandle is not supported on the virtual device"));
  CHECK(box.info()["complete"] == false);

  CHECK_THAT(dryRun(box, {"bin/heat"}).expect(1).err, has("relink it with -cudart shared"));
  const Outcome other =
      box.gpurr({"record", "--virtual", "a100", "--", builtPath("test-programs/runtime-calls")}).expect(1);
  CHECK_THAT(other.out, has("launch: cudaErrorNoKernelImageForDevice"));
  CHECK_THAT(other.err, has("cannot run on sm_80") && has("-gencode"));
  CHECK_THAT(box.gpurr({"record", "--virtual", "h1000", "--", "true"}).expect(2).err, has("h1000"));
  CHECK_THAT(box.gpurr({"record", "--virtual", "H100", "--", builtPath("bin/heat-shared")}).expect().err, has("wrote"));
  box.write("mine.json", R"({"name": "mine", "arch": "sm_90", "sm_count": 76})");
  CHECK_THAT(box.gpurr({"record", "--virtual", "mine.json", "--", "true"}).expect(2).err, has("memory_bytes"));
  CHECK_THAT(box.gpurr({"record", "--virtual", "h100", "-o", "mine.json", "--", "./mine.json"}).expect(2).err,
             has("both the input and the output"));
#ifdef GPURR_CUBLAS
  CHECK_THAT(dryRun(box, {"test-programs/needs-cublas", GPURR_CUBLAS}).expect().err,
             has("cuBLAS, cuFFT and cuDNN cannot run"));
#endif
}

TEST_CASE("a dry run records a kernel that launches kernels, without its children") {
  const Sandbox box;
  dryRun(box, {"test-programs/dynamic-parallelism-shared"});
  const nlohmann::json info = box.info();
  CHECK(info["complete"] == true);
  CHECK(info["kernels"].size() == 1);
}

}  // namespace gpurr::test
