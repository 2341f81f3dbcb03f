// The real hardware backend. Cases tagged [any-driver] run on a GPU too; those that provoke a hang must never.

#include <nlohmann/json.hpp>

#include "support/file.h"
#include "tests/stand_in/timing.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "traces/format/writer.h"

namespace gpurr::test {
namespace {

void checkVerified(const Outcome& replay) {
  const nlohmann::json run = replay.expect().json();
  CHECK(run["backend"] == "hw");
  CHECK(run["memory"]["identical"] > 0);
  CHECK(run["copies_to_host"]["identical"] > 0);
  for (const char* kind : {"memory", "globals", "copies_to_host"}) {
    CHECK(run[kind]["different"] == 0);
    CHECK(run[kind]["nondeterministic"] == 0);
  }
  CHECK_THAT(replay.err, !has("too slow"));
}

// The kernels and SMs of a replay's last pass.
std::string lastPass(Sandbox& box, const Arguments& flags) {
  box.set("STAND_IN_LOG", box.path("log"));
  box.write("log", "");
  box.replayOnHardware(flags).expect();
  const std::string log = box.read("log");
  constexpr size_t kPasses = 4;
  return log.substr(log.size() - log.size() / kPasses);
}

}  // namespace

TEST_CASE("recording changes nothing, and a replay computes the same", "[any-driver]") {
  const std::string scenario =
      GENERATE("basic", "streams", "lifetimes", "pinned", "pitched", "globals", "entry-points", "demanding", "threads",
               "large", "releases-context", "forks", "captured", "explicit-nodes", "virtual-memory", "pool",
               "zero-copy", "signals", "hidden-globals", "ranges", "sets-masks", "assorted");
  CAPTURE(scenario);
  const Sandbox box;
  CHECK(box.record(scenario).expect().out == box.scenario(scenario).expect().out);
  CHECK(box.info()["complete"] == true);
  const nlohmann::json info = box.info();
  CHECK(info["qmds"].get<int>() + info["launches_in_graphs"].get<int>() == info["launches"]);
  checkVerified(box.replayOnHardware({"--partition", "50%", "--json"}));
}

TEST_CASE("a replay that leaves out a launch is reported as different", "[any-driver]") {
  const Sandbox box;
  box.record("basic").expect();
  const Outcome outcome = box.replayOnHardware({"--skip-launch", "last", "--json"}).expect(1);
  CHECK(outcome.json()["memory"] ==
        nlohmann::json{{"identical", 3}, {"different", 1}, {"nondeterministic", 0}, {"within_spread", 0}});
  CHECK(outcome.json()["copies_to_host"]["different"] == 1);
  CHECK(outcome.json()["launches"].size() == 2);
  CHECK_THAT(outcome.err, has("differs from the recording"));
}

TEST_CASE("memory that is freed within the window is checked too", "[any-driver]") {
  const Sandbox box;
  box.record("lifetimes").expect();
  CHECK(box.replayOnHardware({"--skip-launch", "4", "--json"}).expect(1).json()["memory"]["different"] == 2);
}

TEST_CASE("a kernel that never repeats is told from a wrong replay", "[any-driver]") {
  const Sandbox box;
  box.record("nondeterministic").expect();
  const Outcome outcome = box.replayOnHardware({"--json"}).expect();
  CHECK(outcome.json()["memory"] ==
        nlohmann::json{{"identical", 1}, {"different", 0}, {"nondeterministic", 1}, {"within_spread", 0}});
  CHECK_THAT(outcome.err, has("launch 5 (readClock) is the first found to differ from run to run"));
}

TEST_CASE("a wait in the middle of a step blocks nothing, and the host's time is not counted", "[any-driver]") {
  const Sandbox box;
  box.record("pausing").expect();
  const Outcome outcome = box.replayOnHardware({"--json"});
  checkVerified(outcome);
  if (onRealGpu()) return;
  constexpr Nanoseconds kCopy = 3us;
  CHECK(outcome.json()["total_ns"] == Nanoseconds(2 * kCopy + 2 * (kStandInLatency + 4 * 50us)).count());
}

TEST_CASE("100,000 launches run back to back", "[any-driver]") {
  const Sandbox box;
  box.record("many-launches").expect();
  CHECK(box.info()["qmds"] == 100'000);
  CHECK(box.info()["complete"] == true);
  const Outcome outcome = box.replayOnHardware({"--repeat", "1", "--json"});
  checkVerified(outcome);
  const nlohmann::json launches = outcome.json()["launches"];
  REQUIRE(launches.size() == 100'000);
  if (onRealGpu()) return;
  const int64_t span = launches.back()["end_ns"].get<int64_t>() - launches.front()["start_ns"].get<int64_t>();
  CHECK(Nanoseconds(span) == 100'000 * (kStandInLatency + kStandInWave));
}

TEST_CASE("a launch that cannot run in its partition is refused before anything is launched") {
  Sandbox box;
  box.record("demanding").expect();
  box.set("STAND_IN_LOG", box.path("log"));
  CHECK_THAT(box.replayOnHardware({"--partition", "32/spread"}).expect(1).err,
             has("launch 1 (mix) runs in clusters of 8"));
  CHECK_THAT(box.replayOnHardware({"--partition", "16"}).expect(1).err, has("launch 2 (mix) is cooperative"));
  CHECK(!box.exists("log"));
}

TEST_CASE("each launch gets the mask of the narrowest rule") {
  Sandbox box;
  box.record("basic").expect();
  CHECK(lastPass(box, {}) == "mix 0-131\ngather 0-131\nmix 0-131\n");
  CHECK(lastPass(box, {"--partition", "mask:0xfe"}) == "mix 0-1,16-131\ngather 0-1,16-131\nmix 0-1,16-131\n");
  CHECK(lastPass(box, {"--partition", "2", "--stream-partition", "0=tpc:1", "--kernel-partition", "m?x=sm:4-7",
                       "--launch-partition", "2=gpc:11"}) == "mix 4-7\ngather 2-3\nmix 130-131\n");
}

TEST_CASE("times come from the GPU's timestamps, and follow the partition") {
  const Sandbox box;
  box.record("basic").expect();
  for (const auto& [partition, waves] : {std::pair("all", 2), std::pair("50%", 4), std::pair("2", 132)}) {
    const nlohmann::json first =
        box.replayOnHardware({"--partition", partition, "--json"}).expect().json()["launches"][0];
    CHECK(Nanoseconds(first["end_ns"].get<int64_t>() - first["start_ns"].get<int64_t>()) ==
          kStandInLatency + waves * kStandInWave);
  }
}

TEST_CASE("a recorded mask is replayed, and the driver's own stays in force") {
  Sandbox box;
  box.set("STAND_IN_CONFINE", "sm:0-15");
  box.record("window", {"--window", "profiler"}).expect();
  CHECK(lastPass(box, {"--partition", "sm:8-63"}) == "mix 8-15\nmix 8-15\n");
  const Outcome disjoint = box.replayOnHardware({"--partition", "sm:16-63", "--watchdog", "5s"}).expect(1);
  CHECK_THAT(disjoint.err, has("with the driver's own mask, launch 0 (mix) is left no SM"));
  box.set("STAND_IN_CONFINE", "");
  CHECK(lastPass(box, {}) == "mix 0-15\nmix 0-15\n");
}

TEST_CASE("the watchdog names the launch that never ends") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_HANG", "gather");
  CHECK_THAT(box.replayOnHardware({"--watchdog", "500ms"}).expect(1).err, has("stuck on launch 1 (gather) for 500 ms"));
}

TEST_CASE("code that this driver cannot run is refused before anything is loaded") {
  const Sandbox box;
  const File blobs = File::inMemory("image");
  TraceWriter writer(blobs.duplicate());
  writer.add(Origin{.hasData = true});
  writer.add(h100());
  Module module{.file = "libfuture.so"};
  writer.store(module.image, bytesOfText(".version 8.7\n.target sm_120\n.entry k() { ret; }"),
               TraceWriter::Material::code);
  for (const Record& record : std::vector<Record>{module, Function{ModuleId{0}, "k"}, Stream{}, Operation{Launch{}}})
    writer.add(record);
  writer.finish();
  box.write("t.gpurr", textOf(blobs.readAll()));
  CHECK_THAT(box.replayOnHardware().expect(1).err,
             has("the code from libfuture.so cannot run on this sm_90") && has("compute_90"));
}

TEST_CASE("when a recorded address is taken, the replay starts again") {
  Sandbox box;
  box.record("basic").expect();
  box.write("once", "");
  box.set("STAND_IN_OCCUPY", box.path("once"));
  SECTION("and succeeds") {
    checkVerified(box.replayOnHardware({"--json"}));
    CHECK(!box.exists("once"));
  }
  SECTION("but not for ever") {
    box.set("STAND_IN_OCCUPY", "always");
    CHECK_THAT(box.replayOnHardware().expect(4).err, has("are not free in this process"));
  }
}

TEST_CASE("discovery finds the card's mask bits and GPCs") {
  const nlohmann::json found = Sandbox().gpurr({"device", "--json"}).expect().json();
  const auto measured = nlohmann::json::parse(textOf(File::openToRead(sourcePath("gpu/devices/h100.json")).readAll()));
  for (const char* key : {"name", "sm_count", "mask_bit_of_sm", "gpcs", "driver_attributes"})
    CHECK(found[key] == measured[key]);
}

TEST_CASE("the golden trace of format version 1 opens whole and replays") {
  const Sandbox box;
  std::filesystem::copy_file(sourcePath("tests/data/golden-v1.gpurr"), box.path("t.gpurr"));
  checkVerified(box.replayOnHardware({"--json"}));
}

}  // namespace gpurr::test
