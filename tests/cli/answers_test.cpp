// compare, sweep, report, export and replay's deadline, run as a user would run them.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

const std::string kResnet = sourcePath("traces/samples/resnet50.gpurr");

// As if simulated, so that its times are exact.
void saveRun(const std::string& path, Nanoseconds ofGemm, int32_t registersOfGemm = 32) {
  Sketch sketch;
  sketch.launch({.name = "_Z4gemmPf", .duration = ofGemm});
  sketch.launch({.name = "rest", .duration = 10ms});
  sketch.trace().functions[0].attributes[FunctionAttribute::registers] = registersOfGemm;
  sketch.trace().runs.back().info.origin = RunOrigin::simulator;
  sketch.save(path);
}

}  // namespace

TEST_CASE("one slower kernel is named in every format") {
  const Sandbox box;
  saveRun(box.path("a"), 100us);
  saveRun(box.path("b"), 110us, 40);
  const Outcome table = box.gpurr({"compare", "a", "b", "--markdown", "m.md", "--junit", "j.xml"}).expect(1);
  CHECK_THAT(table.out, has("because  gemm: slower by +10.0%") && has("registers 32 -> 40"));
  CHECK_THAT(box.read("m.md"), has("### gpurr: slower") && has("| slower | `gemm` | `registers 32 -> 40`"));
  CHECK_THAT(box.read("j.xml"), has(R"(tests="3" failures="2")") && has(R"(<failure message="slower by +10.0%"/>)"));
  CHECK(box.gpurr({"compare", "a", "b", "--format", "junit"}).expect(1).out == box.read("j.xml"));
  const nlohmann::json json = box.gpurr({"compare", "a", "b", "--json"}).expect(1).json();
  CHECK(json["total"]["verdict"] == "same");
  CHECK(json["kernels"][0]["verdict"] == "slower");
  CHECK(json["kernels"][0]["new_registers"] == 40);
}

TEST_CASE("a limits file bounds kernels by pattern") {
  const Sandbox box;
  saveRun(box.path("a"), 100us);
  saveRun(box.path("b"), 110us, 40);
  const auto under = [&](const std::string& limits, Arguments flags = {}) {
    box.write("limits.toml", limits);
    flags.insert(flags.begin(), {"compare", "a", "b", "--limits", "limits.toml"});
    return box.gpurr(flags);
  };
  const std::string lax = "threshold = '20%'\n";
  const std::string gemm = "[[kernel]]\nmatch = 'gem*'\n";
  CHECK(under(lax).status == 0);
  CHECK(under(lax, {"--threshold", "5%"}).status == 1);
  CHECK(under(lax + gemm + "threshold = '9%'").status == 1);
  CHECK(under(gemm + "min_change = '11us'").status == 0);
  CHECK(under(gemm + "ignore = true").status == 0);
  CHECK(under(lax + gemm + "max_registers = 39\n" + gemm + "max_registers = 40").status == 0);
  CHECK_THAT(under(lax + gemm + "max_registers = 39").expect(1).out, has("registers 40, and max_registers is 39"));
  CHECK_THAT(under(lax + gemm + "min_occupancy = '75%'").expect(1).out, has("occupancy 50%, and min_occupancy is 75%"));
  CHECK_THAT(under(lax + gemm + "max_time = '105us'").expect(1).out, has("verdict: worse") && has("time 110 us"));
  CHECK_THAT(under(lax + "max_p99 = '10ms'").expect(1).out, has("the total: p99 10.1 ms"));
  CHECK(under(gemm + "max_time = '200µs'", {"--by", "stream"}).status == 0);
  CHECK_THAT(under(gemm + "max_time = '1ns'\nmax_registers = 40", {"--structure-only"}).err,
             has("limits on time in limits.toml are not applied"));

  CHECK_THAT(under(gemm + "max_regs = 3").expect(2).err, has("limits.toml: line 3: max_regs") && has("max_registers"));
  CHECK_THAT(under("").expect(2).err, has("sets no limit"));
  CHECK_THAT(under("threshold = 3").expect(2).err, has("line 1: threshold: it must be in quotes"));
  CHECK_THAT(under("\nthreshold = 3%").expect(2).err, has("limits.toml: line 2"));
  CHECK_THAT(under("[[kernel]]\nmax_waves = 1").expect(2).err, has("no pattern"));
  CHECK_THAT(under("[[kernel]]\nmatch = 'gem'").expect(2).err, has("'gem' matches no kernel"));
}

TEST_CASE("two runs of one trace are compared") {
  const Sandbox box;
  box.gpurr({"replay", kResnet, "--partition", "all", "--partition", "50%", "-o", "t"}).expect();
  const nlohmann::json json = box.gpurr({"compare", "t", "--json"}).expect(1).json();
  CHECK(json["base"]["partition"] == "all");
  CHECK(json["new"]["partition"] == "50%");
  CHECK_THAT(box.gpurr({"compare", "t", "--base-run", "7", "--new-run", "6"}).expect().out, has("verdict: faster"));
  CHECK_THAT(box.gpurr({"compare", "t", "--base-run", "8"}).expect(2).err, has("no run 8"));
  CHECK_THAT(box.gpurr({"compare", kResnet, "--new-run", "0"}).expect(2).err, has("no earlier run"));
}

TEST_CASE("a replay counts the misses of a deadline") {
  const Sandbox box;
  const int64_t total = box.gpurr({"replay", kResnet, "--json"}).expect().json()["total_ns"];
  const nlohmann::json met =
      box.gpurr({"replay", kResnet, "--deadline", format("{}ns", total), "--json"}).expect().json();
  CHECK(met["deadline_misses"] == 0);
  CHECK(met["p99_ns"] == total);
  CHECK(met["max_ns"] == total);
  CHECK_THAT(box.gpurr({"replay", kResnet, "--deadline", format("{}ns", total - 1)}).expect(1).out,
             has("missed in 1 of 1"));
}

TEST_CASE("the partition that a sweep names meets the target when it is replayed") {
  const Sandbox box;
  const nlohmann::json json =
      box.gpurr({"sweep", kResnet, "--target", "1.5x", "--sizes", "32,64,96", "--json"}).expect().json();
  const std::string target = format("{}ns", json["target_ns"].get<int64_t>());
  box.gpurr({"replay", kResnet, "--partition", json["smallest"]["partition"], "--deadline", target}).expect();
  box.gpurr({"replay", kResnet, "--partition", "32/packed", "--deadline", target}).expect(1);
  CHECK_THAT(box.gpurr({"sweep", kResnet, "--target", "1us", "--sizes", "32"}).expect(1).out,
             has("no partition takes 1.00 us or less") && has("cannot run: launch 13"));
}

TEST_CASE("the split that a sweep names takes as long when it is replayed") {
  const Sandbox box;
  const std::string heat = sourcePath("traces/samples/heat.gpurr");
  const nlohmann::json best = box.gpurr({"sweep", heat, kResnet, "--backend", "sim", "--sizes", "16,96", "--json"})
                                  .expect()
                                  .json()["best"]["shares"];
  const auto under = [&](const std::string& trace, size_t share) {
    return trace + "@" + best[share]["partition"].get<std::string>();
  };
  const nlohmann::json replayed =
      box.gpurr({"replay", under(heat, 0), under(kResnet, 1), "--backend", "sim", "--json"}).expect().json();
  for (const size_t share : {0, 1}) CHECK(replayed["traces"][share]["together_ns"] == best[share]["time_ns"]);
}

TEST_CASE("a device file is read as it was meant, and never written over") {
  const Sandbox box;
  box.write("t", box.read(kResnet));
  const auto replayOn = [&](const std::string& keys) {
    box.write("d", R"({"name": "mine", "sm_count": 76, )" + keys + "}");
    return box.gpurr({"replay", "t", "--device", "d"});
  };
  CHECK_THAT(replayOn(R"("arch": "sm_89", "memory_byte": 1)").expect(2).err, has("memory_byte"));
  CHECK_THAT(replayOn(R"("arch": "sm_80", "driver_attributes": {"75": 9})").expect(2).err, has("those of sm_90"));
  CHECK(replayOn(R"("arch": "9.0")").expect().out == replayOn(R"("arch": "sm_90a")").expect().out);

  box.write("s", R"({"device": "d", "launches": [{"blocks": 1, "threads": 32, "block_ns": 1}]})");
  for (const Arguments& command : {Arguments{"replay", "t", "--device", "d", "-o", "d"},
                                   {"sweep", "t", "--device", "d", "-o", "d"},
                                   {"import", "s", "-o", "d"}})
    CHECK_THAT(box.gpurr(command).expect(2).err, has("both the input and the output"));
}

TEST_CASE("mistakes in compare, sweep, report and export are named, and cost no file") {
  const Sandbox box;
  saveRun(box.path("t"), 100us);
  const std::string trace = box.read("t");
  box.write("old.csv", "kept");
  const auto complaint = [&](const Arguments& arguments) { return box.gpurr(arguments).expect(2).err; };
  CHECK_THAT(complaint({"compare", "t", "t", "--by", "colour"}), has("kernel, stream, range"));
  CHECK_THAT(complaint({"compare", "t", builtPath("bin/gpurr")}), has("--arch sm_NN"));
  CHECK_THAT(complaint({"sweep", "t", "--target", "1.1"}), has("not a target"));
  CHECK_THAT(complaint({"sweep", "t", "--sizes", "200"}), has("only 132 SMs"));
  CHECK_THAT(complaint({"sweep", "t", "--graph", "0", "--launches", "1"}), has("only one of"));
  CHECK_THAT(complaint({"sweep", "t", "t", "t"}), has("one trace or two"));
  CHECK_THAT(complaint({"report", "t"}), has("--output is required"));
  CHECK_THAT(complaint({"export", "t", "-o", "t.txt"}), has("which format"));
  CHECK_THAT(complaint({"export", "t", "-o", "old.csv", "--blocks"}), has("no placement"));
  for (const Arguments& command : {Arguments{"compare", "t", "t", "--junit", "t"},
                                   {"sweep", "t", "-o", "t"},
                                   {"report", "t", "-o", "t"},
                                   {"export", "t", "-o", "./t"}})
    CHECK_THAT(complaint(command), has("both the input and the output"));
  CHECK_THAT(complaint({"compare", "t", "t", "--json", "--format", "junit"}), has("different things"));
  CHECK_THAT(complaint({"sweep", "t", "t", "--sizes", "132"}), has("leaves an SM"));
  CHECK_THAT(complaint({"replay", "t", "--backend", "sim", "--no-qmd"}), has("for hardware"));
  CHECK(box.read("t") == trace);
  CHECK(box.read("old.csv") == "kept");
}

}  // namespace gpurr::test
