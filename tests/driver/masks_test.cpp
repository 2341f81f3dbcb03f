// The mask libraries and `gpurr run`, by where blocks are seen to run. The SM ids are those of an H100.
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

Outcome runIn(const Sandbox& box, const std::string& partition, const std::string& scenario) {
  return box.gpurr({"run", "--partition", partition, "--", builtPath("test-programs/scenarios"), scenario});
}

}  // namespace

TEST_CASE("in the C library, next beats stream, which beats global", "[any-driver]") {
  CHECK(Sandbox().scenario("mask-precedence").expect().out ==
        "nothing 0-131\n"
        "global 0-7\n"
        "stream-over-global 16-19\n"
        "next-is-per-thread 16-19\n"
        "next-over-stream 128-131\n"
        "next-is-used-once 16-19\n"
        "next-over-global 0-131\n"
        "refused 1 the mask allows none of the GPU's 66 TPCs\n"
        "stream-removed 0-7\n"
        "global-removed 0-131\n");
}

TEST_CASE("the C library returns an error where it cannot mask") {
  Sandbox box;
  box.set("STAND_IN_SLOT_TAKEN", "1");
  CHECK_THAT(box.scenario("mask-precedence").expect(1).out, has("status 2: the driver's one callback slot is taken"));
}

TEST_CASE("a program written for libsmctrl works by logical TPC id", "[any-driver]") {
  const Outcome outcome = Sandbox().scenario("libsmctrl").expect();
  CHECK(outcome.out ==
        "66 TPCs in 12 GPCs; no device 9: 22\n"
        "global 0-1,4-127\n"
        "stream 0-1,16-17,32-33,48-49\n"
        "stream-ext 130-131\n"
        "next 4-5\n"
        "cleared 0-131\n");
  CHECK_THAT(outcome.err, has("libsmctrl_set_global_mask: the mask allows none"));
}

TEST_CASE("run confines a program, its graphs and its children, and keeps its status", "[any-driver]") {
  const Outcome outcome = Sandbox()
                              .gpurr({"run", "--partition", "sm:3,40-47", "--", "sh", "-c", "\"$0\" where-am-i; exit 7",
                                      builtPath("test-programs/scenarios")})
                              .expect(7);
  CHECK(outcome.out == "launch 2-3,40-47\ngraph 2-3,40-47\ngraph-again 2-3,40-47\n");
  CHECK_THAT(outcome.err, has("gpurr: partition sm:3,40-47 was widened"));
}

TEST_CASE("a program's own masks cannot take it out of its partition", "[any-driver]") {
  CHECK_THAT(runIn(Sandbox(), "sm:4-17,130-131", "mask-precedence").expect().out,
             has("nothing 4-17,130-131\nglobal 4-7\nstream-over-global 16-17\n") && has("next-over-stream 130-131\n"));
}

TEST_CASE("a mask that lies outside the partition is widened into it") {
  CHECK_THAT(runIn(Sandbox(), "sm:100-101", "mask-precedence").expect().out,
             has("global 100-101\nstream-over-global 100-101\n") && has("next-over-stream 100-101\n"));
}

// Without the widening, a card would hang.
TEST_CASE("under run, a launch that cannot fit gets the smallest widening, with one warning") {
  const Outcome outcome = runIn(Sandbox(), "sm:2-3,18-19,130-131", "needs-room").expect();
  CHECK_THAT(outcome.out, has("cluster 2-3,18-19,34-35,50-51\n") && has("plain 2-3,18-19,130-131\n"));
  CHECK(outcome.err ==
        "gpurr: a launch runs in clusters of 8 blocks, but sm:2-3,18-19 leaves at most 4 SMs in any GPC; it runs on "
        "sm:2-3,18-19,34-35,50-51 instead\n"
        "gpurr: a launch is cooperative and needs its 32 blocks resident at once, but sm:2-3,18-19,130-131 holds only "
        "12; it runs on "
        "sm:2-3,18-19,34-35,50-51,64-65,78-79,92-93,130-131 instead\n");
}

TEST_CASE("run refuses what it cannot confine") {
  Sandbox box;
  CHECK_THAT(runIn(box, "gpc:40", "where-am-i").expect(2).err, has("has no GPC 40"));
  CHECK_THAT(box.gpurr({"run", "--", "true"}).expect(2).err, has("no partition was given"));
  CHECK_THAT(box.gpurr({"run", "--partition", "2", "--", "./absent"}).expect(2).err, has("cannot run ./absent"));
  box.set("STAND_IN_SLOT_TAKEN", "1");
  CHECK_THAT(runIn(box, "50%", "where-am-i").expect(4).err, has("callback slot is taken"));
}

}  // namespace gpurr::test
