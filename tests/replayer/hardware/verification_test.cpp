// What "verified" promises, for results that cannot simply be compared bit for bit.

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

// The replay exits 0, and says why it is not verified; only --strict makes that a failure.
void checkUnverified(const Sandbox& box, const std::string& why, Arguments flags = {}) {
  flags.emplace_back("--json");
  const nlohmann::json run = box.replayOnHardware(flags).expect().json();
  CHECK(run["verified"] == false);
  CHECK_THAT(run["unchecked"].dump(), has(why));
  flags.emplace_back("--strict");
  box.replayOnHardware(flags).expect(3);
}

}  // namespace

TEST_CASE("results of atomics are verified within the spread of the replays", "[any-driver]") {
  const Sandbox box;
  box.record("atomics").expect();
  const nlohmann::json run = box.replayOnHardware({"--strict", "--json"}).expect().json();
  CHECK(run["verified"] == true);
  CHECK(run["unchecked"].empty());
  CHECK(run["memory"]["within_spread"] == run["memory"]["nondeterministic"]);
  CHECK(run["memory"]["within_spread"] >= 1);
  CHECK(run["copies_to_host"]["within_spread"] == 1);

  const Outcome skipped = box.replayOnHardware({"--skip-launch", "1", "--json"}).expect(1);
  CHECK(skipped.json()["verified"] == false);
  CHECK_THAT(skipped.err, has("replays differ from each other"));
  box.replayOnHardware({"--skip-launch", "3"}).expect(1);
}

TEST_CASE("memory from before the window is hashed again in each pass that changes it differently", "[any-driver]") {
  const Sandbox box;
  box.record("atomics", {"--window", "launches:1+100"}).expect();
  const nlohmann::json both =
      box.replayOnHardware({"--partition", "all", "--partition", "50%", "--strict", "--json"}).expect().json();
  REQUIRE(both["runs"].size() == 2);
  for (const nlohmann::json& run : both["runs"]) CHECK(run["memory"]["within_spread"] >= 1);
}

TEST_CASE("a trimmed trace keeps the bytes that a spread is judged by") {
  const Sandbox box;
  box.record("atomics").expect();
  box.gpurr({"trim", "t.gpurr", "--launches", "1-", "-o", "late.gpurr"}).expect();
  box.gpurr({"replay", "late.gpurr", "--backend", "hw", "--repeat", "2", "--strict"}).expect();
}

TEST_CASE("what cannot be checked is listed, and the replay is not verified", "[any-driver]") {
  const Sandbox box;
  SECTION("noise as large as the values") {
    box.record("chaos").expect();
    checkUnverified(box, "a wrong result would not show");
  }
  SECTION("a clock") {
    box.record("nondeterministic").expect();
    checkUnverified(box, "as a clock's reading does");
  }
  SECTION("a window that changes nothing") {
    box.record("repeats-itself", {"--window", "profiler"}).expect();
    checkUnverified(box, "a replay that did nothing would match");
  }
  SECTION("a launch that is left out, and missed by no result") {
    box.record("repeats-itself").expect();
    box.replayOnHardware({"--strict"}).expect();
    checkUnverified(box, "no result shows that work was left out", {"--skip-launch", "0"});
  }
  SECTION("a trace whose end was cut") {
    box.record("basic").expect();
    box.gpurr({"trim", "t.gpurr", "--launches", "0-1", "-o", "cut.gpurr"}).expect();
    std::filesystem::rename(box.path("cut.gpurr"), box.path("t.gpurr"));
    checkUnverified(box, "held in the end");
  }
}

TEST_CASE("sums that every replay rounds otherwise are in doubt if the workload has atomics, and differ if not") {
  const Sandbox box;
  box.record("rounds-otherwise-beside-atomics").expect();
  checkUnverified(box, "only in the rounding of a few sums");
  box.record("rounds-otherwise").expect();
  CHECK(box.replayOnHardware({"--json"}).expect(1).json()["memory"]["different"] == 1);
}

TEST_CASE("what a kernel writes to pinned memory is checked, although the host overwrites it", "[any-driver]") {
  const Sandbox box;
  CHECK(box.record("writes-to-host").expect().out == box.scenario("writes-to-host").expect().out);
  CHECK(box.replayOnHardware({"--strict", "--json"}).expect().json()["memory"]["identical"] == 2);
  CHECK(box.replayOnHardware({"--skip-launch", "0", "--json"}).expect(1).json()["memory"]["different"] == 1);
}

TEST_CASE("what a thread stores in pinned memory while a kernel runs is not held against the replay", "[any-driver]") {
  const Sandbox box;
  box.record("counts-in-pinned").expect();
  CHECK(box.replayOnHardware({"--strict", "--json"}).expect().json()["memory"]["identical"] == 2);
}

TEST_CASE("memory that two processes share replays in each of their traces", "[any-driver]") {
  const Sandbox box;
  CHECK(box.record("shares-memory", {"--strict"}).expect().out == box.scenario("shares-memory").expect().out);
  for (const char* trace : {"t.gpurr", "t.2.gpurr"}) {
    CAPTURE(trace);
    box.gpurr({"replay", trace, "--backend", "hw", "--repeat", "2", "--strict"}).expect();
    box.gpurr({"replay", trace, "--backend", "hw", "--repeat", "2", "--skip-launch", "last"}).expect(1);
  }
}

TEST_CASE("a difference is not blamed on the replay if another process raced the kernels") {
  const Sandbox box;
  box.record("races-on-shared").expect();
  CHECK_THAT(box.replayOnHardware({"--strict"}).expect(3).err, has("may depend on what another process stored"));
  box.record("differs-beside-shared").expect();
  box.replayOnHardware({"--strict"}).expect(1);
}

TEST_CASE("a large managed pool is not saved again before every launch") {
  const Sandbox box;
  box.record("managed-pool", {"--strict"}).expect();
  uint64_t uploaded = 0;
  for (const Operation& operation : traceIn(box).operations) {
    if (const auto* copy = operation.as<Copy>(); copy != nullptr && copy->isUpload()) uploaded += copy->extent.bytes();
  }
  CHECK(uploaded <= 4 * kMiB);
  box.replayOnHardware({"--strict"}).expect();
  box.replayOnHardware({"--skip-launch", "150"}).expect(1);
}

TEST_CASE("a buffer of a managed pool that the host fills while the GPU is busy is recorded") {
  const Sandbox box;
  box.record(GENERATE("managed-buffers", "huge-managed-buffers"), {"--strict"}).expect();
  const auto isUpload = [](const Operation& operation) {
    return operation.as<Copy>() && operation.as<Copy>()->isUpload();
  };
  CHECK(std::ranges::count_if(traceIn(box).operations, isUpload) >= 3);
  box.replayOnHardware({"--strict", "--repeat", "1"}).expect();
}

TEST_CASE("a managed pool that is too large to follow says that the host's stores may be missing") {
  const Sandbox box;
  CHECK_THAT(box.record("huge-managed-pool", {"--strict"}).expect(3).err,
             has("stores by the host to 1.25 GiB of managed memory may be missing"));
}

}  // namespace gpurr::test
