// The mask libraries and `gpurr run`, by where blocks are seen to run. The SM ids are those of an H100.
#include <nlohmann/json.hpp>

#include "support/text.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

Outcome runIn(const Sandbox& box, const std::string& partition, const std::string& scenario) {
  return box.gpurr({"run", "--partition", partition, "--", builtPath("test-programs/scenarios"), scenario});
}

// Compiles with the C compiler, and runs. scripts/sanitize names its sanitizer in NVCC_APPEND_FLAGS.
Outcome runC(const Sandbox& box, const std::string& source) {
  box.write("main.c", source);
  const std::string script =
      R"(cc main.c -I"$0/include" -I"$0/libsmctrl" "$1/libsmctrl/libsmctrl.a" -L"$1" -Wl,-rpath,"$1" \
                                   -lgpurr-mask ${NVCC_APPEND_FLAGS:+${NVCC_APPEND_FLAGS#-Xcompiler} -fsanitize=undefined} && ./a.out)";
  return box.run({"sh", "-c", script, sourcePath("driver/mask"), builtPath("lib")});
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

TEST_CASE("in the C library, a graph is given its stream's mask, once", "[any-driver]") {
  CHECK(Sandbox().scenario("graph-in-stream").expect().out ==
        "status 0\ngraph 4-7\nstatus 1\ngraph 4-7\nelsewhere 0-131\n");
}

TEST_CASE("the C library returns an error where it cannot mask") {
  Sandbox box;
  box.set("STAND_IN_SLOT_TAKEN", "1");
  CHECK_THAT(box.scenario("mask-precedence").expect(1).out, has("status 2: the driver's one callback slot is taken"));
}

TEST_CASE("a program written for libsmctrl works by logical TPC id", "[any-driver]") {
  const Outcome outcome = Sandbox().scenario("libsmctrl").expect();
  CHECK(outcome.out ==
        "66 TPCs, 8 GPCs; no device 9: 22\n"
        "in 64 bits: 34\n"
        "global 0-1,4-127\n"
        "stream 0-1,16-17,32-33,48-49\n"
        "stream-ext 130-131\n"
        "next 4-5\n"
        "cleared 0-131\n");
  CHECK_THAT(outcome.err,
             has("libsmctrl_set_global_mask: the mask allows none") && has("the GPC of 4 TPCs is not known"));
}

TEST_CASE("TPCs are counted without the callback") {
  Sandbox box;
  box.set("STAND_IN_SLOT_TAKEN", "1");
  CHECK(box.scenario("count-tpcs").expect().out == "0: 66 TPCs\n");
}

TEST_CASE("LIBSMCTRL_MASK confines a program, and limits its own masks", "[any-driver]") {
  Sandbox box;
  box.set("LIBSMCTRL_MASK", "~0x20000000000000107");
  CHECK(box.scenario("where-am-i").expect().out ==
        "launch 0-5,16-17,130-131\ngraph 0-5,16-17,130-131\ngraph-again 0-5,16-17,130-131\n");
  CHECK_THAT(box.scenario("libsmctrl").expect().out,
             has("global 0-1,4-5,16-17\nstream 0-1,16-17\n") && has("cleared 0-5,16-17,130-131\n"));
  box.set("LIBSMCTRL_MASK", "half");
  CHECK_THAT(box.scenario("where-am-i").expect(1).err, has("LIBSMCTRL_MASK is not a mask"));
  box.set("LIBSMCTRL_MASK", "~0");
  CHECK_THAT(box.scenario("where-am-i").expect(1).err, has("LIBSMCTRL_MASK: the mask allows none"));
}

TEST_CASE("a C compiler links the static archive of libsmctrl") {
  CHECK(runC(Sandbox(), R"(#include <libsmctrl.h>
    int main(void) { uint32_t count = 0; libsmctrl_get_tpc_info_cuda(&count, 0); return count; })")
            .status == 66);
}

TEST_CASE("run gives NVTX ranges their partitions, also in graphs and by thread", "[any-driver]") {
  Sandbox box;
  const auto runWith = [&](Arguments rules) {
    rules.insert(rules.begin(), "run");
    rules.insert(rules.end(), {"--", builtPath("test-programs/scenarios"), "phases"});
    return box.gpurr(rules);
  };
  const Outcome split = runWith({"--range-partition", "dec*=sm:0-31", "--range-partition", "prefill=rest"}).expect();
  CHECK(split.out == "decode 0-31\nother-thread 0-131\nprefill 32-131\nstarted-within 32-131\noutside 0-131\n");
  CHECK(split.err.empty());

  const Outcome inner = runWith({"--range-partition", "decode=sm:0-31", "--range-partition", "attention=sm:2-3",
                                 "--range-partition", "prefil=sm:32-33", "--partition", "rest"})
                            .expect();
  CHECK(inner.out == "decode 2-3\nother-thread 34-131\nprefill 34-131\nstarted-within 0-31\noutside 34-131\n");
  CHECK_THAT(inner.err, has("range 'prefil' confined no launch") && !has("decode"));

  CHECK_THAT(runWith({"--range-partition", "decode=rest"}).expect(2).err, has("no other was given"));
  CHECK_THAT(runWith({"--range-partition", "48"}).expect(2).err, has("should be a range's name"));
  box.set("NVTX_INJECTION64_PATH", "libother.so");
  CHECK_THAT(runWith({"--range-partition", "decode=48"}).expect(4).err, has("another tool takes them"));
}

TEST_CASE("run gives kernels their partitions, before those of ranges and also in graphs", "[any-driver]") {
  const Outcome outcome =
      Sandbox()
          .gpurr({"run", "--range-partition", "decode=sm:0-31", "--kernel-partition", "*=sm:4-5", "--kernel-partition",
                  "absent=sm:8-9", "--", builtPath("test-programs/scenarios"), "phases"})
          .expect();
  CHECK(outcome.out == "decode 4-5\nother-thread 4-5\nprefill 4-5\nstarted-within 4-5\noutside 4-5\n");
  CHECK_THAT(outcome.err, has("kernel 'absent' confined no launch") && has("range 'decode' confined no launch"));
}

TEST_CASE("run gives streams their partitions, also for their graphs", "[any-driver]") {
  const auto runWith = [](const std::string& rule) {
    return Sandbox().gpurr({"run", "--stream-partition", rule, "--partition", "sm:8-9", "--",
                            builtPath("test-programs/scenarios"), "where-am-i"});
  };
  CHECK(runWith("0=sm:0-3").expect().out == "launch 0-3\ngraph 8-9\ngraph-again 8-9\n");
  CHECK(runWith("1=sm:0-3").expect().out == "launch 8-9\ngraph 0-3\ngraph-again 0-3\n");
  CHECK_THAT(runWith("2=sm:0-3").expect().err, has("stream '2' confined no launch"));
  CHECK_THAT(runWith("first=4").expect(2).err, has("should be a stream's number"));
}

TEST_CASE("a running process is given other partitions", "[any-driver]") {
  const Sandbox box;
  const std::string script = R"(mkfifo in out
    "$0" run --partition sm:0-7 --range-partition decode=sm:8-9 -- "$1" on-request <in >out & exec 3>in 4<out
    ask() { echo >&3; head -n 2 <&4; }
    ask
    "$0" run --pid $! --partition sm:16-19 --range-partition decode=sm:0-1; ask
    "$0" run --pid $! --partition sm:2-3; ask
    "$0" run --pid $! --range-partition other=2 || echo refused $?
    "$0" run --pid $$ --partition 2 || echo refused $?)";
  const Outcome outcome = box.run({"sh", "-ec", script, builtPath("bin/gpurr"), builtPath("test-programs/scenarios")});
  CHECK(outcome.expect().out ==
        "outside 0-7\ndecode 8-9\noutside 16-19\ndecode 0-1\noutside 2-3\ndecode 2-3\nrefused 2\nrefused 2\n");
  CHECK_THAT(outcome.err, has("without a rule for NVTX range 'other'") && has("has not started CUDA under gpurr run"));
}

TEST_CASE("the command and the calls that a sweep prints give the SMs of its best split") {
  const Sandbox box;
  Sketch sketch;
  for (const char* name : {"decode", "prefill"}) {
    const OperationId id = sketch.launch();
    sketch.trace().ranges.push_back({.name = name, .first = id, .end = OperationId{number(id) + 1}});
  }
  sketch.save(box.path("s.gpurr"));
  const nlohmann::json found =
      box.gpurr({"sweep", "s.gpurr#decode", "s.gpurr#prefill", "--sizes", "40", "--json"}).expect().json();
  const std::string command = found["deployment"]["run"][0];
  const std::string script = "PATH=$0:$PATH; " + command.substr(0, command.find("PROGRAM")) + "\"$1\" phases";
  CHECK_THAT(box.run({"sh", "-c", script, builtPath("bin"), builtPath("test-programs/scenarios")}).expect().out,
             has(format("decode {}\n", formatSms(onH100("40").sms()))) &&
                 has(format("prefill {}\n", found["best"]["shares"][1]["partition"].get<std::string>().substr(3))));

  const std::string calls = joined(found["deployment"]["mask_calls"].get<std::vector<std::string>>(), "\n");
  CHECK(runC(box, format(R"(#include <gpurr/mask.h>
    int main(void) {{
      void *first_stream = 0, *second_stream = 0;
      {}
      return *gpurr_mask_last_error() ? 0 : __builtin_popcountll(second.words[0]) + __builtin_popcountll(second.words[1] & 3);
    }})",
                         calls))
            .status == 66 - 20);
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
