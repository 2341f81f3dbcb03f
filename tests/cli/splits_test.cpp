// From one capture to a split: ranges as members, the rest, targets, widening and interruption, in the simulator.
#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

using nlohmann::json;

const KernelSketch kPrefill{.name = "prefill", .stream = 1, .blocks = 2640, .duration = 2ms};
const KernelSketch kDecode{.name = "decode", .stream = 2, .blocks = 132, .duration = 200us};

// Launch 0 is the prefill. Then come three steps of three launches, of which the middle one is another thread's. The
// first step is slow and the second is fast.
Sketch server() {
  Sketch sketch;
  const auto endRange = [&](const std::string& name, OperationId first) {
    sketch.trace().ranges.push_back(
        {.name = name, .thread = 0, .first = first, .end = OperationId{sketch.trace().operations.size()}});
  };
  endRange("prefill", sketch.launch(kPrefill));
  for (const Nanoseconds duration : {900us, 100us, 200us}) {
    KernelSketch kernel = kDecode;
    kernel.duration = duration;
    const OperationId first = sketch.launch(kernel);
    const OperationId foreign = sketch.launch({.name = "logger", .stream = 2, .duration = 5ms});
    sketch.trace().operations[number(foreign)].thread = 1;
    sketch.launch(kernel);
    endRange("decode", first);
  }
  return sketch;
}

struct Served : Sandbox {
  Served() { server().save(path("s.gpurr")); }

  void save(const std::string& name, const std::vector<KernelSketch>& kernels) const {
    Sketch sketch;
    for (const KernelSketch& kernel : kernels) sketch.launch(kernel);
    sketch.save(path(name));
  }
  Outcome simulate(Arguments arguments) const {
    arguments.insert(arguments.end(), {"--backend", "sim", "--json"});
    return gpurr(arguments);
  }
  Outcome sweep(Arguments flags) const {
    flags.insert(flags.begin(), {"sweep", "s.gpurr#decode", "s.gpurr#prefill"});
    return simulate(flags);
  }
  // For a script in which $0 is gpurr, and long.gpurr takes seconds to sweep.
  Outcome withLongTrace(const std::string& script) const {
    save("long.gpurr", std::vector<KernelSketch>(20000, {.blocks = 2640}));
    return run({"python3", "-c", script, builtPath("bin/gpurr")});
  }
};

}  // namespace

TEST_CASE("a range is replayed as its median occurrence, without other threads' work") {
  const Served box;
  box.save("step.gpurr", {kDecode, kDecode});
  const Outcome outcome = box.simulate({"replay", "s.gpurr#decode@32", "-o", "run.gpurr"}).expect();
  CHECK_THAT(outcome.err, has("s.gpurr#decode is launches 7-9, the median of 3 occurrences"));
  const json launches = outcome.json()["launches"];
  REQUIRE(launches.size() == 2);
  CHECK(launches[0]["index"] == 7);
  CHECK(launches[1]["index"] == 9);
  CHECK(outcome.json()["total_ns"] == box.simulate({"replay", "step.gpurr@32"}).expect().json()["total_ns"]);
  CHECK(box.info("run.gpurr")["complete"] == true);
  CHECK(box.simulate({"sweep", "s.gpurr#decode", "--sizes", "32"}).expect().out ==
        box.simulate({"sweep", "s.gpurr", "--range", "decode", "--sizes", "32"}).expect().out);
}

TEST_CASE("two ranges of one capture take as long as two traces, and the rest is what the others leave") {
  const Served box;
  box.save("step.gpurr", {kDecode, kDecode});
  box.save("prefill.gpurr", {kPrefill});
  const Outcome outcome = box.gpurr({"replay", "s.gpurr#decode@sm:0-31", "s.gpurr#pre*@REST", "--json"}).expect();
  CHECK_THAT(outcome.err, has("in the simulator, since it holds no code or memory"));
  const json ranges = outcome.json()["traces"];
  const json traces =
      box.simulate({"replay", "step.gpurr@sm:0-31", "prefill.gpurr@sm:32-131"}).expect().json()["traces"];
  for (const size_t member : {0, 1}) {
    CHECK(ranges[member]["together_ns"] == traces[member]["together_ns"]);
    CHECK(ranges[member]["sms"] == traces[member]["sms"]);
  }
  const json three =
      box.simulate({"replay", "step.gpurr@rest", "step.gpurr@sm:0-2", "step.gpurr@sm:8-131"}).expect().json();
  CHECK(three["traces"][0]["sms"] == json{4, 5, 6, 7});
}

TEST_CASE("mistakes in members and their targets are named") {
  const Served box;
  const auto complaint = [&](const Arguments& arguments) { return box.gpurr(arguments).expect(2).err; };
  CHECK_THAT(complaint({"replay", "s.gpurr#decod"}), has("no NVTX range 'decod'") && has("decode, prefill"));
  CHECK_THAT(complaint({"replay", "s.gpurr#"}), has("must follow the #"));
  CHECK_THAT(complaint({"replay", "s.gpurr#decode", "-o", "s.gpurr"}), has("both the input and the output"));
  CHECK_THAT(complaint({"replay", "s.gpurr@rest"}), has("one trace can take what the others leave"));
  CHECK_THAT(complaint({"replay", "s.gpurr", "s.gpurr@rest"}), has("no SM is left for 'rest' beside all"));
  CHECK_THAT(complaint({"replay", "s.gpurr#decode", "s.gpurr#prefill", "--backend", "hw"}), has("no code or memory"));
  CHECK_THAT(complaint({"sweep", "s.gpurr#decode", "--confirm", "3"}), has("is for a split"));
  CHECK_THAT(complaint({"sweep", "s.gpurr", "s.gpurr", "--confirm", "0"}), has("at least one"));
  CHECK_THAT(complaint({"sweep", "s.gpurr", "s.gpurr", "--confirm", "3", "--backend", "sim"}),
             has("this machine's GPU"));
  CHECK_THAT(complaint({"sweep", "s.gpurr#decode", "--graph", "1"}), has("names a range"));
  CHECK_THAT(complaint({"sweep", "s.gpurr#decode", "--html", "s.gpurr"}), has("both the input and the output"));
  CHECK_THAT(complaint({"sweep", "s.gpurr", "s.gpurr", "--target", "s.gpurr=2x"}), has("does not name one member"));
  CHECK_THAT(complaint({"sweep", "s.gpurr", "--target", "1=2x"}), has("does not name one member"));
  CHECK_THAT(complaint({"sweep", "s.gpurr", "--target", "p101:2x"}), has("'p101' is not a percentile"));

  server().save(box.path("a#b@c"));
  box.simulate({"replay", "a#b@c"}).expect();
  CHECK(box.simulate({"replay", "a#b@c#decode@8"}).expect().json()["sms"].size() == 8);
}

TEST_CASE("a sweep gives the splits that meet both targets, beside no split and priorities alone") {
  const Served box;
  const json found = box.sweep({"--target", "decode=p99:4x", "--target", "1=2.5x"}).expect().json();
  const json& targets = found["targets"];
  CHECK(targets[0]["percentile"] == 99);
  CHECK(targets[1]["time_ns"] == found["alone_ns"][1].get<int64_t>() * 5 / 2);
  size_t met = 0;
  for (const json& split : found["splits"]) {
    const auto meets = [&](size_t member) {
      return split["shares"][member]["judged_ns"] <= targets[member]["time_ns"];
    };
    CHECK(split["meets_targets"] == (meets(0) && meets(1)));
    met += split["meets_targets"] ? 1 : 0;
  }
  CHECK(met > 0);
  CHECK(found["splits"].front()["meets_targets"] == false);
  CHECK(found["splits"].back()["meets_targets"] == false);

  const json& best = found["best"]["shares"];
  const std::string first = "s.gpurr#decode@" + best[0]["partition"].get<std::string>();
  const json replayed = box.simulate({"replay", first, "s.gpurr#prefill@rest"}).expect().json()["traces"];
  for (const size_t member : {0, 1}) {
    CHECK(replayed[member]["together_ns"] == best[member]["time_ns"]);
    CHECK(best[member]["per_second"].get<double>() * best[member]["time_ns"].get<double>() == Approx(1e9));
  }
  const json favoured =
      box.simulate({"replay", "s.gpurr#decode", "s.gpurr#prefill", "--priority", "0=high"}).expect().json();
  CHECK(found["priorities_alone"][0]["shares"][0]["time_ns"] == favoured["traces"][0]["together_ns"]);
  CHECK(found["priorities_alone"][0]["shares"][0]["time_ns"] < found["unsplit"]["shares"][0]["time_ns"]);
  CHECK(found["deployment"]["green_context_sms"][0].get<int>() % 8 == 0);

  const json none = box.sweep({"--target", "decode=1.01x", "--target", "prefill=1.01x"}).expect(1).json();
  CHECK(none["best"].is_null());
  CHECK_THAT(box.sweep({"--target", "1x", "--target", "0=9x", "--sizes", "64"}).expect().err,
             has("'0=9x' replaces '1x'"));
}

TEST_CASE("with --widen, only the launch that cannot run gets more SMs") {
  const Served box;
  box.save("t.gpurr", {{.name = "clustered", .cluster = 8}, {.name = "plain"}});
  CHECK_THAT(box.simulate({"replay", "t.gpurr@32/spread"}).expect(1).err, has("or --widen"));
  const Outcome outcome =
      box.simulate({"replay", "t.gpurr@32/spread", "--widen", "--placement", "-o", "w.gpurr"}).expect();
  CHECK_THAT(outcome.err, has("1 launch was widened to fit, to at most 36 SMs; the first is launch 0 (clustered)"));
  const auto usesOnlyThePartition = [&](size_t launch) {
    const std::vector<int> blocks = outcome.json()["launches"][launch]["blocks_per_sm"];
    return std::ranges::all_of(std::span(blocks).subspan(32), [](int count) { return count == 0; });
  };
  CHECK(!usesOnlyThePartition(0));
  CHECK(usesOnlyThePartition(1));
  CHECK_THAT(box.gpurr({"compare", "t.gpurr", "w.gpurr", "--allow-mixed"}).out, has("-> 36 SMs"));

  CHECK(box.simulate({"sweep", "t.gpurr", "--sizes", "32"}).expect().json()["points"][1].contains("cannot_run"));
  CHECK(
      box.simulate({"sweep", "t.gpurr", "--sizes", "32", "--widen"}).expect().json()["points"][1].contains("time_ns"));
  box.simulate({"sweep", "t.gpurr", "t.gpurr", "--sizes", "4"}).expect(1);
  box.simulate({"sweep", "t.gpurr", "t.gpurr", "--sizes", "4", "--widen"}).expect();
}

TEST_CASE("a sweep shows its progress on a terminal, and keeps what it has after Ctrl-C") {
  const Served box;
  const bool isOfTwo = GENERATE(false, true);
  const Outcome outcome = box.withLongTrace(format(R"(
import os, pty, signal, subprocess, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
ours, theirs = pty.openpty()
sweep = subprocess.Popen([sys.argv[1], "sweep", "long.gpurr", {}, "--backend", "sim", "--json"], stderr=theirs)
os.close(theirs)
shown = b""
while b"replay 3 of" not in shown:
    shown += os.read(ours, 100)
sweep.send_signal(signal.SIGINT)
assert sweep.wait() == -signal.SIGINT
)",
                                                   isOfTwo ? "'long.gpurr'" : "'-o', 'swept.gpurr'"));
  const json report = outcome.expect().json();
  CHECK(report["interrupted"] == true);
  const json& measured = report[isOfTwo ? "splits" : "points"];
  CHECK(!measured.empty());
  CHECK(measured.size() < (isOfTwo ? 16 : 33));
  for (const json& one : measured) CHECK((isOfTwo ? one["shares"][0] : one)["time_ns"] > 0);
  if (!isOfTwo) CHECK(box.info("swept.gpurr")["runs"].size() == 1 + measured.size());
  CHECK(box.simulate({"sweep", "s.gpurr"}).expect().err.empty());
}

TEST_CASE("two traces that deadlock only while they share the GPU still get their split") {
  const Sandbox box;
  // The scan holds a part of every SM, and the rest of it must queue behind an urgent kernel that needs an idle SM.
  box.write("a.json", R"({"launches": [{"blocks": 132, "threads": 1024, "block_ns": 100000},
      {"name": "scan", "stream": 1, "blocks": 160, "threads": 1024, "grid_barrier": true, "block_ns": 10000}]})");
  box.write("b.json", R"({"launches": [{"high_priority": true, "blocks": 1, "threads": 32, "block_ns": 20000},
      {"high_priority": true, "blocks": 8, "threads": 1024, "dynamic_shared": 200000, "block_ns": 10000}]})");
  const auto sweep = [&](const std::string& sizes, const Arguments& flags = {}) {
    Arguments words = {"sweep", "a.json", "b.json", "--backend", "sim", "--sizes", sizes};
    words.insert(words.end(), flags.begin(), flags.end());
    return box.gpurr(words);
  };
  const json found = sweep("16,112", {"--target", "1=1.1x", "--json"}).expect().json();
  CHECK_THAT(found["unsplit"]["cannot_run"].get<std::string>(), has("deadlock"));
  CHECK(found["alone_ns"] == json::array({110'000, 31'950}));
  CHECK(found["targets"][1]["time_ns"] == 35'145);
  CHECK(found["best"]["shares"][0]["sm_count"] == 112);
  CHECK_THAT(sweep("16,112").expect().out, has("not split; cannot run: deadlock") && has("unsplit, they deadlock"));
  CHECK_THAT(sweep("16").expect(1).err, has("can run in none of the splits"));
}

}  // namespace gpurr::test
