// Partitions, placement, co-location and the conditions of a hardware replay. The SM ids are those of an H100.
#include <nlohmann/json.hpp>

#include <set>

#include "gpu/partition.h"
#include "tests/stand_in/timing.h"
#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

using nlohmann::json;

std::string smsOf(const json& launch) {
  std::vector<SmId> sms;
  for (uint16_t sm = 0; sm < launch.at("blocks_per_sm").size(); ++sm) {
    if (launch["blocks_per_sm"][sm] > 0) sms.push_back(SmId{sm});
  }
  return formatSms(sms);
}

bool isExact(const json& run) {
  return run["memory"]["identical"] > 0 && run["memory"]["different"] == 0 && run["memory"]["nondeterministic"] == 0;
}

// Writes `name`, at other addresses than a plain recording has.
void recordMoved(Sandbox& box, const std::string& scenario, const std::string& name) {
  box.gpurr({"record", "-o", name, "--address-offset", "1GiB", "--", builtPath("test-programs/scenarios"), scenario})
      .expect();
}

}  // namespace

TEST_CASE("placement accounts for every block, also of clusters, cooperative grids and graphs", "[any-driver]") {
  const std::string scenario = GENERATE("basic", "demanding", "long-graph", "explicit-nodes");
  CAPTURE(scenario);
  const Sandbox box;
  box.record(scenario).expect();
  CHECK(isExact(
      box.replayOnHardware({"--partition", "gpc:1,2", "--placement", "-o", "placed.gpurr", "--json"}).expect().json()));

  const Trace trace = traceIn(box, "placed.gpurr");
  const Run& run = trace.runs.back();
  CHECK(run.placement.size() == launchesIn(trace).size());
  CHECK(run.info.placementPass > 0ns);
  for (const auto& [id, blocks] : run.placement) {
    CHECK(blocks.sms.size() == trace[id].as<Launch>()->grid.volume());
    CHECK(std::ranges::includes(run.info.sms, std::set(blocks.sms.begin(), blocks.sms.end())));
    CHECK(std::ranges::max(blocks.starts) < run.info.placementPass);
  }
}

TEST_CASE("each rule beats the wider ones, by where blocks are seen", "[any-driver]") {
  const std::string scenario = GENERATE("wide", "long-graph");
  const Sandbox box;
  box.record(scenario).expect();
  Arguments flags = {"--placement", "--json"};
  const auto seenWith = [&](const Arguments& more) {
    std::ranges::copy(more, std::back_inserter(flags));
    const json launches = box.replayOnHardware(flags).expect().json()["launches"];
    return smsOf(launches[0]) + " " + smsOf(launches[1]) + " " + smsOf(launches[2]) + " " + smsOf(launches.back());
  };
  CHECK(seenWith({"--partition", "sm:0-3"}) == "0-3 0-3 0-3 0-3");
  CHECK(seenWith({"--stream-partition", "1=sm:8-11"}) == "8-11 8-11 8-11 0-3");
  CHECK(seenWith({"--kernel-partition", "ling*=tpc:20"}) == "8-11 40-41 40-41 0-3");
  CHECK(seenWith({"--launch-partition", "2=gpc:11"}) == "8-11 40-41 130-131 0-3");
}

TEST_CASE("the nodes of a graph run as a graph again, each with its own time") {
  const Sandbox box;
  box.record("long-graph").expect();
  const Outcome outcome = box.replayOnHardware({"--json"}).expect();
  CHECK_THAT(outcome.err, !has("into a stream instead"));
  const json launches = outcome.json()["launches"];
  for (const auto& [node, wave] : {std::pair(1, 10us), std::pair(2, 20us)}) {
    CHECK(Nanoseconds(launches[node]["end_ns"].get<int64_t>() - launches[node]["start_ns"].get<int64_t>()) ==
          kStandInLatency + 2 * wave);
  }
}

TEST_CASE("a block outside its partition is an error") {
  Sandbox box;
  box.record("wide").expect();
  box.set("STAND_IN_ESCAPE", "linger");
  CHECK_THAT(box.replayOnHardware({"--partition", "sm:0-3", "--placement"}).expect(1).err,
             has("of launch 1 (linger) ran on SM 4, outside its partition sm:0-3"));
  box.set("STAND_IN_ESCAPE", "gpurr_locate");
  CHECK_THAT(box.replayOnHardware({"--partition", "sm:0-3", "--mechanism", "qmd"}).expect(4).err,
             has("QMDs cannot be masked"));
}

TEST_CASE("a run records the SMs that were asked for, granted and seen", "[any-driver]") {
  const Sandbox box;
  box.record("basic").expect();
  const json run = box.replayOnHardware({"--partition", "sm:3,6-7", "--json"}).expect().json();
  CHECK(run["mechanism"] == "qmd");
  CHECK(
      run["grants"] ==
      json::parse(
          R"([{"rule": "--partition sm:3,6-7", "asked": [3, 6, 7], "granted": [2, 3, 6, 7], "seen": [2, 3, 6, 7]}])"));
}

TEST_CASE("green contexts round up, choose their own SMs, and keep a stream's order", "[any-driver]") {
  const Sandbox box;
  box.record("wide").expect();
  const json run = box.replayOnHardware({"--mechanism", "green", "--partition", "sm:0-9", "--launch-partition",
                                         "1=sm:60-79", "--placement", "--json"})
                       .expect()
                       .json();
  CHECK(run["mechanism"] == "green");
  CHECK(isExact(run));
  const std::vector<SmId> ofLaunch = run["grants"][0]["seen"];
  const std::vector<SmId> ofTheRest = run["grants"][1]["seen"];
  CHECK(ofLaunch.size() == 24);
  CHECK(ofTheRest.size() >= 10);
  CHECK(std::ranges::find_first_of(ofLaunch, ofTheRest) == ofLaunch.end());
  CHECK(smsOf(run["launches"][1]) == formatSms(ofLaunch));
  CHECK(smsOf(run["launches"][2]) == formatSms(ofTheRest));
  CHECK(run["launches"][2]["start_ns"] >= run["launches"][1]["end_ns"]);
}

TEST_CASE("green contexts are the fallback where QMDs cannot be masked") {
  Sandbox box;
  box.record("basic").expect();
  box.set(GENERATE("STAND_IN_SLOT_TAKEN", "STAND_IN_UNKNOWN_QMD"), "1");
  const Outcome outcome = box.replayOnHardware({"--partition", "gpc:1", "--json"}).expect();
  CHECK(outcome.json()["mechanism"] == "green");
  CHECK(outcome.json()["sms"].size() == 16);
  CHECK(isExact(outcome.json()));
  CHECK_THAT(outcome.err, has("partitions are green contexts, since") && has("times come from events"));
  CHECK_THAT(box.replayOnHardware({"--partition", "16", "--mechanism", "qmd"}).expect(4).err, has("--mechanism green"));
}

TEST_CASE("without QMDs, a replay makes one pass and leaves the callback alone") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_LOG", box.path("log"));
  CHECK(isExact(box.gpurr({"replay", "t.gpurr", "--no-qmd", "--partition", "8", "--json"}).expect().json()));
  CHECK(box.read("log") == "mix 0-1,16-17,32-33,48-49\ngather 0-1,16-17,32-33,48-49\nmix 0-1,16-17,32-33,48-49\n");
  CHECK_THAT(box.replayOnHardware({"--no-qmd", "--placement"}).expect(2).err, has("--placement needs QMDs"));
}

TEST_CASE("launches that cannot run in their partition are widened on request, and verified", "[any-driver]") {
  const Sandbox box;
  box.record("demanding").expect();
  box.replayOnHardware({"--partition", "sm:2-3"}).expect(1);
  const Outcome outcome = box.replayOnHardware({"--partition", "sm:2-3", "--widen", "--json"}).expect();
  CHECK(isExact(outcome.json()));
  CHECK_THAT(outcome.err, has("widened to fit"));
}

TEST_CASE("a range of a trace is timed on a GPU, and all the trace's results are checked", "[any-driver]") {
  const Sandbox box;
  box.record("ranges").expect();
  const nlohmann::json report =
      box.gpurr({"replay", "t.gpurr#app::step@16", "--backend", "hw", "--json"}).expect().json();
  CHECK(report["verified"] == true);
  REQUIRE(report["launches"].size() == 2);
  CHECK(report["launches"][1]["range"] == "inner");
}

TEST_CASE("two ranges of one trace run side by side, each in memory of its own", "[any-driver]") {
  const Sandbox box;
  box.record("ranges").expect();
  const Arguments replay = {"replay", "t.gpurr#app::step@16", "t.gpurr#inner@rest", "--backend", "hw", "--json"};
  const json report = box.gpurr(replay).expect().json();
  for (const json& member : report["traces"]) CHECK(member["verified"] == true);
  CHECK(report["traces"][0]["launches"].size() == 2);
  CHECK(report["traces"][1]["launches"].size() == 1);

  Arguments broken = replay;
  // Any occurrence may be the median, so this is a launch that is in no "inner".
  broken.insert(broken.end(), {"--skip-launch", "4"});
  CHECK_THAT(box.gpurr(broken).expect(1).err, has("with its memory moved"));
  CHECK_THAT(box.gpurr({"replay", "t.gpurr", "t.gpurr", "--backend", "hw"}).expect(2).err, has("the same addresses"));
}

TEST_CASE("a split between ranges is searched for in the simulator, and only a measured one is chosen",
          "[any-driver]") {
  const Sandbox box;
  box.record("ranges").expect();
  const Arguments sweep = {"sweep", "t.gpurr#app::step", "t.gpurr#inner", "--repeat", "1", "--confirm", "2", "--json"};
  const json found = box.gpurr(sweep).expect().json();
  const auto measured = std::ranges::count_if(found["splits"], [](const json& one) { return one["measured"] == true; });
  CHECK((measured == 1 || measured == 2));
  CHECK(found["splits"].size() > 10);
  CHECK(found["backend"] == "hw");
  CHECK(found["unsplit"]["measured"] == true);
  CHECK(found["best"]["measured"] == true);
  CHECK(found["predicted_best"].is_string());
}

TEST_CASE("ranges that were recorded each by itself run side by side on a GPU") {
  Sandbox box;
  box.set("STAND_IN_LOW_ADDRESSES", "1");
  box.record("ranges", {"--window", "nvtx:inner", "--address-offset", "1GiB"}).expect();
  box.run({"mv", "t.gpurr", "inner.gpurr"}).expect();
  box.record("ranges", {"--window", "nvtx:app::step"}).expect();
  const nlohmann::json found = box.gpurr({"sweep", "t.gpurr#app::step", "inner.gpurr#inner", "--sizes", "32",
                                          "--repeat", "1", "--target", "inner=1000s", "--strict", "--json"})
                                   .expect()
                                   .json();
  CHECK(found["backend"] == "hw");
  CHECK(found["priorities_alone"][0]["high_priority"] == 1);
  CHECK_THAT(found["deployment"]["run"][0].get<std::string>(), has("--range-partition 'inner=rest'"));
}

TEST_CASE("MPS, clocks and throttling are recorded and pointed out") {
  Sandbox box;
  box.record("basic").expect();
  const Outcome calm = box.replayOnHardware({"--json"}).expect();
  CHECK(calm.json()["sm_clock_mhz"] == 1980);
  CHECK(calm.json()["driver_release"] == "580.0");
  CHECK(calm.err.empty());

  box.set("STAND_IN_THROTTLE", "0x5");
  box.set("STAND_IN_MPS", "1");
  CHECK_THAT(box.replayOnHardware({"-o", "hot.gpurr"}).expect().err,
             has("throttled by its power cap, with its SMs at 1200 MHz") && has("shared by MPS"));
  CHECK(traceIn(box, "hot.gpurr").runs.back().info.conditions.throttleReasons == 5);
  CHECK(box.gpurr({"device", "--json"}).expect().json()["sharing"] == "MPS");
}

TEST_CASE("several partitions give a run each", "[any-driver]") {
  const Sandbox box;
  box.record("lifetimes").expect();
  const json all = box.replayOnHardware({"--partition", "all", "--partition", "2", "--partition", "50%", "-o",
                                         "three.gpurr", "--json"})
                       .expect()
                       .json();
  REQUIRE(all["runs"].size() == 3);
  CHECK(all["runs"][1]["partition"] == "2");
  CHECK(all["partition"] == "50%");
  CHECK(std::ranges::all_of(all["runs"], isExact));
  CHECK(traceIn(box, "three.gpurr").runs.size() == 4);
}

TEST_CASE("a span of launches is timed alone, and the rest still runs", "[any-driver]") {
  const Sandbox box;
  box.record("basic").expect();
  const json run = box.replayOnHardware({"--launches", "1-1", "--json"}).expect().json();
  CHECK(isExact(run));
  REQUIRE(run["launches"].size() == 1);
  CHECK(run["launches"][0]["index"] == 1);
  CHECK(run["launches"][0]["end_ns"] == run["total_ns"]);
  CHECK_THAT(box.replayOnHardware({"--launches", "2-3"}).expect(2).err, has("has only 3 launches"));
}

TEST_CASE("a paced replay keeps the host's pause", "[any-driver]") {
  const Sandbox box;
  box.record("pausing").expect();
  const json run = box.replayOnHardware({"--pace", "recorded", "--json"}).expect().json();
  CHECK(run["pace"] == "recorded");
  CHECK(Nanoseconds(run["launches"][1]["start_ns"].get<int64_t>() - run["launches"][0]["end_ns"].get<int64_t>()) >
        19ms);
}

TEST_CASE("traces run side by side, each verified and in its own partition", "[any-driver]") {
  Sandbox box;
  box.set("STAND_IN_LOW_ADDRESSES", "1");
  box.record("wide").expect();
  recordMoved(box, "long-graph", "moved.gpurr");
  const json both = box.gpurr({"replay", "t.gpurr@sm:0-7", "moved.gpurr@sm:4-15", "--backend", "hw", "--priority",
                               "1=high", "--placement", "-o", "both.gpurr", "--json"})
                        .expect()
                        .json();
  REQUIRE(both["traces"].size() == 2);
  for (const json& one : both["traces"]) {
    CHECK(isExact(one));
    CHECK(one["slowdown"].get<double>() == one["together_ns"].get<double>() / one["alone_ns"].get<double>());
  }
  CHECK(smsOf(both["traces"][0]["launches"][1]) == "0-7");
  CHECK(smsOf(both["traces"][1]["launches"][1]) == "4-15");
  CHECK(box.info("both.gpurr")["launches"] == both["launches"].size());
  CHECK_THAT(box.gpurr({"replay", "both.gpurr"}).expect(2).err, has("as they ran side by side"));
}

TEST_CASE("traces at the same addresses are refused, with a way out that works", "[any-driver]") {
  Sandbox box;
  box.set("STAND_IN_LOW_ADDRESSES", "1");
  box.record("pool").expect();
  CHECK_THAT(box.gpurr({"replay", "t.gpurr", "t.gpurr"}).expect(2).err,
             has("were recorded at the same addresses: 0x") && has("--address-offset"));
  recordMoved(box, "pool", "moved.gpurr");
  CHECK(isExact(box.gpurr({"replay", "t.gpurr", "moved.gpurr", "--backend", "hw", "--json"}).expect().json()));
}

TEST_CASE("the watchdog names the trace that is stuck") {
  Sandbox box;
  box.set("STAND_IN_LOW_ADDRESSES", "1");
  box.record("wide").expect();
  recordMoved(box, "basic", "moved.gpurr");
  box.set("STAND_IN_HANG", "gather");
  CHECK_THAT(box.gpurr({"replay", "t.gpurr", "moved.gpurr", "--watchdog", "500ms"}).expect(1).err,
             has("stuck on launch 1 (gather) of moved.gpurr"));
}

}  // namespace gpurr::test
