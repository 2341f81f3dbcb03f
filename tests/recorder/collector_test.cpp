// What the collector does about signals, descriptors, users and many processes.

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <csignal>

#include "recorder/collector/signal_sorter.h"
#include "support/text.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace gpurr::test {
namespace {

// The script gets gpurr as $G, the folder of test programs as $P, and `await CONDITION`.
Outcome shell(const Sandbox& box, const std::string& script) {
  const std::string prelude = R"sh(G=$0 P=$1
    await() { for i in $(seq 3000); do eval "$1" && return; sleep 0.02; done; echo "never: $1" >&2; }
  )sh";
  return box.run({"bash", "-c", prelude + script, builtPath("bin/gpurr"), builtPath("test-programs")});
}

size_t linesWith(const std::string& text, std::string_view part) {
  return std::ranges::count_if(split(text, '\n'), [&](std::string_view line) { return line.find(part) != line.npos; });
}

}  // namespace

TEST_CASE("a signal reaches the program once, whether it is sent to the group or to record alone") {
  const std::string target = GENERATE("-$R", "$R");
  const Outcome outcome = shell(Sandbox(), R"sh(set -m; "$G" record -- "$P/unruly" counts-signals & R=$!; set +m
    await '[ -e ready ]'
    for signal in HUP INT TERM USR1 USR2; do kill -s $signal -- )sh" +
                                               target + R"sh(; sleep 0.1; done
    sleep 1.5; touch stop; wait $R)sh");
  CHECK(outcome.expect().out == "5 signals\n");
}

TEST_CASE("a signal to the group is passed on to a program that has left the group") {
  const Outcome outcome = shell(Sandbox(), R"sh(set -m; "$G" record -- setsid "$P/unruly" counts-signals & R=$!; set +m
    await '[ -e ready ]'; kill -s TERM -- -$R; sleep 1.5; touch stop; wait $R)sh");
  CHECK(outcome.expect().out == "1 signals\n");
}

TEST_CASE("only a signal that arrives by both routes went to the group") {
  using Route = SignalSorter::Route;
  const SignalSorter::Clock::time_point start;
  SignalSorter sorter(/*callerRelays=*/true);
  sorter.add(SIGTERM, Route::direct, start);
  sorter.add(SIGINT, Route::relayed, start);
  CHECK(!sorter.take(start));
  const SignalSorter::Sorted alone = sorter.take(start + 500ms).value();
  CHECK((alone.signal == SIGINT && !alone.wentToGroup));
  sorter.add(SIGTERM, Route::relayed, start + 500ms);
  CHECK(sorter.take(start + 500ms).value().wentToGroup);
  CHECK(sorter.isEmpty());
}

TEST_CASE("the program keeps its descriptors, its limit on them, and the signals that it ignores or blocks") {
  const Outcome outcome = shell(Sandbox(), R"sh(trap '' HUP; ulimit -Sn 100; exec 3</dev/null
    look='ls /proc/$$/fd; ulimit -Sn; grep -E "^Sig(Ign|Blk)" /proc/self/status | cut -c1-8,18-'
    sh -c "$look" >bare; "$G" record -- sh -c "$look" >recorded; diff bare recorded)sh");
  CHECK(outcome.expect().out.empty());
}

TEST_CASE("when record is killed, its trace is finished and the program goes on") {
  const Sandbox box;
  shell(box, R"sh("$G" record -o t.gpurr -- "$P/unruly" lingers >printed & R=$!
    await '[ -s printed ] && "$G" info t.gpurr | grep -q "1 launch"'; kill -s KILL $R
    await '"$G" info t.gpurr | grep -q interrupted'; touch stop)sh");
  CHECK_THAT(box.info()["missing"].dump(), has("the recording was interrupted"));
}

TEST_CASE("a program that clears its environment is recorded") {
  const Sandbox box;
  shell(box, R"("$G" record --strict -o t.gpurr -- "$P/unruly" clears-environment)").expect();
  CHECK(box.info()["launches"] == 3);
  shell(box, R"("$G" record --virtual a100 -o dry.gpurr -- "$P/unruly" clears-environment)").expect();
  CHECK(box.info("dry.gpurr")["device"]["arch"] == "sm_80");
}

TEST_CASE("a program that closes the recorder's descriptors is told so, and its later ones are left alone") {
  const Sandbox box;
  const Outcome outcome =
      shell(box, R"sh("$G" record --strict -o t.gpurr -- "$P/unruly" closes-descriptors 2>said & R=$!
    await 'grep -q incomplete said'; touch stop; wait $R)sh");
  CHECK_THAT(outcome.expect(3).out, has("\n0 disturbed, 0 in a child"));
  CHECK_THAT(box.read("said"), has("closed the recorder's file descriptors") && !has("program ended"));
}

TEST_CASE("a program built with AddressSanitizer is recorded") {
  const Sandbox box;
  if (!std::filesystem::exists(builtPath("test-programs/unruly-asan"))) {
    SUCCEED("the whole build is sanitized");
    return;
  }
  shell(box, R"(touch stop; ASAN_OPTIONS=detect_leaks=0 "$G" record -o t.gpurr -- "$P/unruly-asan" lingers)").expect();
  CHECK(box.info()["launches"] == 1);
}

TEST_CASE("a child that gives up root is recorded, even from an installation that only root can read") {
  if (geteuid() != 0) {
    SUCCEED("this needs root");
    return;
  }
  const Sandbox box;
  const Outcome outcome = shell(box, R"sh(chmod 755 .; touch stop; cp "$P/unruly" "$P/kernels.ptx" .
    mkdir -m 700 private; cp -r "$P/../lib" "$P/../stand-in" private; mkdir private/bin; cp "$G" "$G-collector" private/bin
    LD_LIBRARY_PATH=$PWD/private/stand-in private/bin/gpurr record --virtual h100 -o t.gpurr -- \
      setpriv --reuid 65534 --regid 65534 --clear-groups ./unruly lingers)sh");
  outcome.expect();
  CHECK(box.info()["launches"] == 1);
}

TEST_CASE("record raises its own limit on descriptors, and says once if that is not enough") {
  const Sandbox box;
  const std::string many = R"sh("$G" record --strict --no-data -o t.gpurr -- \
      sh -c 'for i in $(seq 16); do "$0" lingers >>printed 2>/dev/null & done; wait' "$P/unruly" & R=$!
    touch printed; await '[ $(wc -l <printed) = 16 ]'; touch stop; wait $R)sh";
  SECTION("under a low soft limit") {
    CHECK(linesWith(shell(box, "ulimit -Sn 24;" + many).expect().err, "wrote") == 16);
  }
  SECTION("under a low hard limit") {
    const std::string said = shell(box, "ulimit -n 48;" + many).expect(3).err;
    CHECK(linesWith(said, "wrote") == 4);
    CHECK(linesWith(said, "hard limit on open files") == 1);
    CHECK_THAT(said, has("12 processes were not recorded"));
  }
}

TEST_CASE("a strict recording exits with 3 unless it has a complete trace") {
  const Sandbox box;
  box.record("basic", {"--strict"}).expect(0);
  box.gpurr({"info", "t.gpurr", "--strict"}).expect(0);
  box.record("idle", {"--strict"}).expect(3);
  box.record("fails", {"--strict"}).expect(42);
  box.record("large", {"--strict", "--max-size", "3MiB"}).expect(3);
  box.gpurr({"info", "t.gpurr"}).expect(0);
  box.gpurr({"info", "t.gpurr", "--strict"}).expect(3);
}

TEST_CASE("traces with too few launches are dropped, and the first that is kept gets the name") {
  const Sandbox box;
  const auto record = [&](const std::string& least) {
    return shell(box, R"sh(touch stop; "$G" record --strict -o t.gpurr --min-launches )sh" + least +
                          R"sh( -- sh -c '"$0/unruly" lingers; "$0/scenarios" basic; "$0/unruly" lingers' "$P")sh");
  };
  CHECK_THAT(record("3").expect().err, has("dropped 2 traces with fewer than 3 launches"));
  CHECK(box.info()["launches"] == 3);
  CHECK(box.info()["complete"] == true);

  const std::string kept = box.read("t.gpurr");
  CHECK_THAT(record("4").expect(3).err, has("no trace was written: dropped 3 traces"));
  CHECK(box.read("t.gpurr.old") == kept);
  CHECK(shell(box, "ls").out == "stop\nt.gpurr.old\n");
}

}  // namespace gpurr::test
