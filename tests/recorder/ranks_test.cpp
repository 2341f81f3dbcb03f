// Jobs of several ranks: recording them, replaying one alone, and treating their traces as a group.

#include <nlohmann/json.hpp>

#include "tests/programs/peer_kernels.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

constexpr const char* kLauncher = R"sh(
  export WORLD_SIZE=$2 MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 STAND_IN_NETWORK=$(mktemp -d network.XXXX)
  for rank in $(seq 0 $(($2 - 1))); do RANK=$rank "$0" "$1" >$rank.out & done
  for job in $(jobs -p); do wait $job || exit; done)sh";

Arguments job(const std::string& scenario, int ranks) {
  return {"bash", "-c", kLauncher, builtPath("test-programs/scenarios"), scenario, std::to_string(ranks)};
}

Outcome recordJob(const Sandbox& box, const std::string& scenario, int ranks, Arguments flags = {},
                  const std::string& output = "t.gpurr") {
  flags.insert(flags.begin(), {"record", "-o", output, "--window", "profiler"});
  flags.emplace_back("--");
  std::ranges::copy(job(scenario, ranks), std::back_inserter(flags));
  return box.gpurr(flags).expect();
}

// No network is set, so a kernel that talks to peers would hang.
Outcome replay(const Sandbox& box, const std::string& trace, Arguments flags = {}) {
  flags.insert(flags.begin(), {"replay", trace, "--backend", "hw", "--repeat", "2", "--strict", "--json"});
  return box.gpurr(flags);
}

Nanoseconds timeAt(const json& value) { return Nanoseconds(value.get<int64_t>()); }

bool isAbout(Nanoseconds time, Nanoseconds expected) { return abs(time - expected) <= expected / 50; }

// The recorded time of a window's first kernel includes the host's delays, which are long with many ranks on few cores.
bool isRoughly(Nanoseconds time, Nanoseconds expected) { return abs(time - expected) <= expected / 5; }

TEST_CASE("each rank replays alone, and a wrong result before a collective is caught") {
  const std::string scenario = GENERATE("train", "decode-in-graph");
  const Sandbox box;
  box.run(job(scenario, 2)).expect();
  const std::string unrecorded = box.read("1.out");
  recordJob(box, scenario, 2, {"--strict"});
  CHECK(box.read("1.out") == unrecorded);

  for (const std::string trace : {"t.rank0.gpurr", "t.rank1.gpurr"}) {
    const Outcome whole = replay(box, trace).expect();
    CHECK_THAT(whole.err, has("4 launches that talk to other GPUs are not run again") && has("1 allocation that only"));
    CHECK(whole.json()["launches"][2]["stand_in"] == true);
    CHECK_FALSE(whole.json()["launches"][1].contains("stand_in"));
    replay(box, trace, {"--partition", "50%", "--placement"}).expect();
    // The collective overwrites all that this launch wrote, so only its input shows the difference.
    const Outcome skipped = replay(box, trace, {"--skip-launch", "5"}).expect(1);
    CHECK_THAT(skipped.err, has("the input of launch 6 (ncclDevKernel_AllReduce"));
    CHECK(skipped.json()["memory"]["different"] == 0);
  }
  const Trace trace = traceIn(box, "t.rank1.gpurr");
  CHECK(trace.origin.rank == JobRank{"127.0.0.1:29500", 1, 2});
  CHECK(trace.modules.size() == 1);
  const Exchange& last = trace.standIns.rbegin()->second.exchange;
  CHECK(last.communicator == Communicator{0xc0ffee, 1, 2});
  CHECK(last.sequence == (scenario == "train" ? 5 : 6));
}

TEST_CASE("a rank's trace from an earlier build opens whole, and replays with its stand-ins") {
  const Sandbox box;
  const std::string path = sourcePath("tests/data/one-rank.gpurr");
  const json info = box.info(path);
  CHECK(info["complete"] == true);
  CHECK(info["rank"] == 1);
  CHECK_THAT(replay(box, path).expect().err, has("4 launches that talk to other GPUs"));
  replay(box, path, {"--skip-launch", "5"}).expect(1);
}

TEST_CASE("a stand-in holds its SMs for the recorded time, which a flag scales") {
  Sandbox box;
  box.set("SLOW_RANK", "1");
  recordJob(box, "train", 2);
  for (const std::string backend : {"hw", "sim"}) {
    const auto held = [&](const std::string& scale) {
      const json launch =
          box.gpurr({"replay", "t.rank0.gpurr", "--backend", backend, "--stand-in-scale", scale, "--json"})
              .expect()
              .json()["launches"][6];
      return timeAt(launch["end_ns"]) - timeAt(launch["start_ns"]);
    };
    CHECK(isAbout(held("1"), 501ms));
    CHECK(isAbout(held("0.5x"), 250ms));
    CHECK(isAbout(held("4"), backend == "hw" ? 1s : 2004ms));
  }
  CHECK_THAT(replay(box, "t.rank0.gpurr", {"--stand-in-scale", "-1"}).expect(2).err, has("0 to 1000"));
  box.record("assorted").expect();
  CHECK_THAT(replay(box, "t.gpurr", {"--stand-in-scale", "2"}).expect(2).err, has("no stand-ins"));
}

TEST_CASE("sends, a server's all-reduce and a kernel that the user names get stand-ins") {
  const std::string rule = GENERATE("sumOver*", "sumOverPeers = in:0, out:1, bytes:2*4");
  const Sandbox box;
  recordJob(box, "exchange-in-other-ways", 3, {"--strict", "--stand-in", rule});
  replay(box, "t.rank2.gpurr").expect();
  CHECK_THAT(replay(box, "t.rank2.gpurr", {"--skip-launch", "6"}).expect(1).err, has("the input of launch 7"));

  const Trace trace = traceIn(box, "t.rank2.gpurr");
  REQUIRE(trace.standIns.size() == 3);
  const Exchange& sent = trace.standIns.begin()->second.exchange;
  CHECK(sent.kind == Exchange::Kind::sendReceive);
  CHECK(sent.inputs.at(0).peer == 0);
  CHECK(sent.outputs.at(0).peer == 1);
  CHECK(sent.outputBytes() == 100);
  CHECK(box.gpurr({"replay", "t.rank*.gpurr", "--json"}).expect().json()["collectives"].size() == 2);
}

TEST_CASE("a rule for a stand-in that is wrong is named") {
  const Sandbox box;
  for (const std::string rule : {"", "=in:0", "k=in:0,out:1", "k=in:0,out:1,bytes:x", "k=in:0,out:1,bytes:2,more:3"})
    CHECK_THAT(box.record("assorted", {"--stand-in", rule}).expect(2).err, has("--stand-in"));
  const Outcome recorded = recordJob(box, "exchange-in-other-ways", 2, {"--stand-in", "sumOver*=in:0,out:9,bytes:2"});
  CHECK_THAT(recorded.err, has("sumOverPeers gets no stand-in") && has("no argument 9"));
  CHECK_THAT(replay(box, "t.rank0.gpurr").expect(2).err, has("sumOverPeers would wait for other GPUs"));
}

TEST_CASE("what peers write outside any launch is refused by name") {
  const Sandbox box;
  CHECK_THAT(box.record("put-one-sided").expect().err, has(kOneSided) && has("outside any launch"));
  CHECK_THAT(box.replayOnHardware().expect(2).err, has(kOneSided) && has("outside any launch"));
}

TEST_CASE("a rank's trace keeps its stand-ins when it is trimmed, and has none of their bytes without data") {
  const Sandbox box;
  recordJob(box, "train", 2);
  box.gpurr({"trim", "t.rank0.gpurr", "--launches", "4-", "-o", "late.gpurr"}).expect();
  CHECK_THAT(replay(box, "late.gpurr").expect().err, has("3 launches that talk"));
  box.gpurr({"trim", "t.rank0.gpurr", "--launches", "4-", "--no-data", "-o", "bare.gpurr"}).expect();
  const Trace bare = traceIn(box, "bare.gpurr");
  REQUIRE(bare.standIns.size() == 3);
  CHECK(bare.standIns.begin()->second.output.size == 0);
  box.gpurr({"extract", "t.rank0.gpurr", "--launch", "3", "-o", "after"}).expect();
  CHECK_THAT(box.gpurr({"extract", "t.rank0.gpurr", "--launch", "2", "-o", "it"}).expect(2).err, has("other GPUs"));
}

TEST_CASE("eight ranks are summarised, simulated and compared as a group, and a slowed rank is named") {
  Sandbox box;
  box.run({"mkdir", "base", "again", "slow"}).expect();
  recordJob(box, "train", 8, {}, "base/t.gpurr");
  recordJob(box, "train", 8, {}, "again/t.gpurr");
  box.set("SLOW_RANK", "5");
  recordJob(box, "train", 8, {}, "slow/t.gpurr");

  const json base = box.gpurr({"info", "base", "--strict", "--json"}).expect().json();
  CHECK(base["ranks"].size() == 8);
  CHECK(base["slowest_rank"].is_null());
  CHECK(base["collectives"][0]["count"] == 4);
  const json slow = box.gpurr({"info", "slow/t.rank*.gpurr", "--json"}).expect().json();
  CHECK(slow["slowest_rank"] == 5);
  CHECK(isAbout(timeAt(slow["ranks"][0]["waiting_ns"]), 1500ms));
  CHECK_THAT(box.gpurr({"info", "slow"}).expect().out, has("for rank 5"));

  const auto simulated = [&](Arguments flags) {
    flags.insert(flags.begin(), {"replay", "--json"});
    return box.gpurr(flags).expect().json();
  };
  const Nanoseconds whole = timeAt(simulated({"base"})["total_ns"]);
  CHECK(isRoughly(whole, 4s));
  CHECK(simulated({"slow"})["slowest_rank"] == 5);
  const json masked = simulated({"base", "--rank-partition", "3=25%", "-o", "masked.gpurr"});
  CHECK(masked["slowest_rank"] == 3);
  CHECK(timeAt(masked["ranks"][0]["total_ns"]) > 2 * whole);
  CHECK(box.gpurr({"info", "masked.rank*.gpurr", "--json"}).expect().json()["slowest_rank"] == 3);
  CHECK(isRoughly(timeAt(simulated({"base@25%"})["total_ns"]), timeAt(masked["total_ns"])));
  CHECK(isRoughly(timeAt(simulated({"base", "--stand-in-scale", "1000"})["total_ns"]), 8s));

  simulated({"base", "-o", "a.gpurr"});
  simulated({"again", "-o", "b.gpurr"});
  const Outcome again = box.gpurr({"compare", "a.rank*.gpurr", "b.rank*.gpurr", "--threshold", "20%", "--json"});
  CHECK(again.expect().json()["verdict"] == "same");
  const json compared = box.gpurr({"compare", "base", "slow", "--threshold", "20%", "--json"}).expect(1).json();
  CHECK(compared["rank"] == 5);
  CHECK(compared["new_group"]["slowest_rank"] == 5);
  CHECK_THAT(box.gpurr({"compare", "base", "slow"}).expect(1).out, has("slower, shown below") && has("linger"));
}

TEST_CASE("a group that lacks a rank, or mixes two jobs, does not pass for whole") {
  const Sandbox box;
  recordJob(box, "train", 3);
  recordJob(box, "train", 2, {}, "other.gpurr");
  CHECK_THAT(box.gpurr({"info", "t.rank0.gpurr", "t.rank1.gpurr", "--strict"}).expect(3).err, has("only 2 of"));
  box.gpurr({"replay", "t.rank*.gpurr", "-o", "s.gpurr"}).expect();
  box.gpurr({"compare", "s.rank[01].gpurr", "s.rank[10].gpurr"}).expect(3);
  CHECK_THAT(box.gpurr({"info", "t.rank0.gpurr", "other.rank1.gpurr"}).expect(2).err, has("different jobs"));
  CHECK_THAT(box.gpurr({"info", "t.rank0.gpurr", "s.rank0.gpurr"}).expect(2).err, has("both of rank 0"));
  CHECK_THAT(box.gpurr({"compare", "t.rank*.gpurr", "other.rank*.gpurr"}).expect(2).err, has("no rank 2"));
  CHECK_THAT(box.gpurr({"compare", "t.rank*.gpurr", "t.gpurr"}).expect(2).err, has("another group"));
  CHECK_THAT(box.gpurr({"replay", "t.rank*.gpurr", "--backend", "hw"}).expect(2).err, has("only the simulator"));
  CHECK_THAT(box.gpurr({"replay", "t.rank*.gpurr", "--rank-partition", "7=50%"}).expect(2).err, has("no rank 7"));
  CHECK_THAT(box.gpurr({"compare", "t.rank*.gpurr", "u.rank*.gpurr"}).expect(2).err, has("no file matches u.rank"));
  box.run({"mkdir", "job"}).expect();
  CHECK_THAT(box.gpurr({"info", "job"}).expect(2).err, has("job has no file whose name ends in .gpurr"));
  CHECK_THAT(box.gpurr({"sweep", "job"}).expect(2).err, has("job is a folder"));
  box.run({"sh", "-c", "cp t.rank*.gpurr job && echo Finder >job/._t.rank0.gpurr"}).expect();
  box.gpurr({"info", "job", "--strict"}).expect();

  // Fewer ranks must not leave the last one of the earlier job among theirs.
  CHECK_THAT(recordJob(box, "train", 2).err, has("t.rank2.gpurr.old"));
}

TEST_CASE("collectives are matched by their numbers, though one rank's window opens a step early") {
  Sandbox box;
  box.set("EARLY_RANK", "0");
  box.set("SLOW_RANK", "1");
  recordJob(box, "train", 2);
  const Outcome info = box.gpurr({"info", "t.rank*.gpurr", "--json"}).expect();
  CHECK_THAT(info.err, has("1 launch has no counterpart"));
  CHECK(info.json()["collectives"][0]["count"] == 4);
  CHECK(traceIn(box, "t.rank0.gpurr").standIns.begin()->second.exchange.sequence == 1);
  CHECK(traceIn(box, "t.rank1.gpurr").standIns.begin()->second.exchange.sequence == 2);
}

TEST_CASE("a rank's trace is named by its rank under each launcher, and keeps its plain name too") {
  const auto [rank, size] = GENERATE(std::pair{"RANK", "WORLD_SIZE"}, std::pair{"PMI_RANK", "PMI_SIZE"},
                                     std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                     std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"});
  Sandbox box;
  box.set(rank, "0");
  box.set(size, "1");
  box.record("assorted").expect();
  CHECK_FALSE(box.exists("t.rank0.gpurr"));
  box.set(rank, "11");
  box.set(size, "12");
  box.record("assorted").expect();
  CHECK(box.info("t.rank11.gpurr")["rank"] == 11);
  CHECK(box.read("t.gpurr") == box.read("t.rank11.gpurr"));
}

TEST_CASE("traces that a script names by rank itself keep those names, and replay side by side if they never meet") {
  Sandbox box;
  box.set("WORLD_SIZE", "2");
  for (const std::string rank : {"0", "1"}) {
    box.set("RANK", rank);
    box.gpurr({"record", "-o", "own.rank" + rank + ".gpurr", "--", builtPath("test-programs/scenarios"), "assorted"})
        .expect();
  }
  CHECK_FALSE(box.exists("own.rank1.rank1.gpurr"));
  CHECK(box.gpurr({"info", "own.rank*.gpurr", "--json"}).expect().json()["ranks"].size() == 2);
  const Outcome both = box.gpurr({"replay", "own.rank0.gpurr", "own.rank1.gpurr", "--backend", "sim", "--json"});
  CHECK(both.expect().json()["traces"].size() == 2);
}

TEST_CASE("a process that drives two GPUs gives a trace for each, which make a group") {
  Sandbox box;
  box.set("STAND_IN_GPUS", "2");
  box.set("SLOW_RANK", "1");
  box.run({"mkdir", "network", "job"}).expect();
  box.set("STAND_IN_NETWORK", "network");
  box.gpurr({"record", "-o", "job/t.gpurr", "--window", "profiler", "--strict", "--",
             builtPath("test-programs/scenarios"), "drive-two-gpus"})
      .expect();
  CHECK(box.gpurr({"info", "job", "--json"}).expect().json()["slowest_rank"] == 1);
  box.set("STAND_IN_NETWORK", "");
  replay(box, "job/t.2.gpurr").expect();
}

TEST_CASE("a dry run offers any number of GPUs, and knows the collectives") {
  const Sandbox box;
  CHECK(box.record("drive-two-gpus", {"--virtual", "h100", "--window", "profiler"}).status != 0);
  box.record("drive-two-gpus", {"--virtual", "h100", "--virtual-gpus", "512", "--window", "profiler"}).expect();
  CHECK(box.gpurr({"info", "t*.gpurr", "--json"}).expect().json()["collectives"][0]["count"] == 3);
  CHECK_THAT(box.record("assorted", {"--virtual-gpus", "2"}).expect(2).err, has("--virtual"));
}

}  // namespace
}  // namespace gpurr::test
