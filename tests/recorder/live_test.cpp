// Recording a service while it runs, the flight recorder, and programs that die of a GPU fault.

#include <nlohmann/json.hpp>

#include <csignal>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {
namespace {

using nlohmann::json;

constexpr uint32_t kSaltOfCrash = 666'666'666;
constexpr int kAborted = 128 + SIGABRT;
// A test must not fail because its machine is busy.
const std::string kFlight = "--window last:300ms --max-pause 60s";

// `script` runs beside the large service, and `trigger NAME ...` keeps what that says in NAME.out, .err and .status.
Outcome serveWhile(const Sandbox& box, const std::string& flags, const std::string& script,
                   const std::string& before = "") {
  const std::string whole = before + R"sh(
    G=$0; ulimit -c 0
    await() { for i in $(seq 3000); do eval "$1" && return; sleep 0.02; done; echo "never: $1" >&2; }
    trigger() { name=$1; shift; "$G" trigger $R "$@" >$name.out 2>$name.err; printf $? >$name.status; }
    "$G" record -o t.gpurr )sh" +
                            flags + R"sh( -- "$1" large-service 2>said & R=$!
    await '[ -e serving ]'
    )sh" + script + "\n touch stop; wait $R";
  return box.run({"bash", "-c", whole, builtPath("bin/gpurr"), builtPath("test-programs/scenarios")});
}

json traceTold(const Sandbox& box, const std::string& name) {
  INFO(box.read(name + ".err") << box.read("said"));
  REQUIRE(box.read(name + ".status") == "0");
  const json traces = json::parse(box.read(name + ".out"))["traces"];
  REQUIRE(traces.size() == 1);
  return traces[0];
}

uint64_t copiedIn(const json& savings) {
  uint64_t bytes = 0;
  for (const json& saving : savings) bytes += saving["copied_bytes"].get<uint64_t>();
  return bytes;
}

ptrdiff_t snapshotsIn(const Trace& trace) {
  return std::ranges::count(trace.savings, Saving::When::snapshot, &Saving::when);
}

void checkVerified(const Sandbox& box, const std::string& trace) {
  const Arguments replay = {"replay", trace, "--backend", "hw", "--repeat", "1", "--strict", "--no-search"};
  CHECK_THAT(box.gpurr(replay).expect().out, has("memory     verified"));
}

void checkReplaysTheFault(const Sandbox& box) {
  CHECK_THAT(box.info()["missing"].dump(), has("the GPU faulted with CUDA_ERROR_ILLEGAL_ADDRESS"));
  const Trace trace = traceIn(box);
  CHECK(!trace.gaps.missingWork());
  CHECK(saltsIn(trace).back() == kSaltOfCrash);
  CHECK_THAT(box.replayOnHardware().expect(1).err, has("CUDA_ERROR_ILLEGAL_ADDRESS"));
}

// The service ran to its end, and its trigger wrote nothing and said why.
void checkGivenUp(const Sandbox& box, const Outcome& service, const std::string& why) {
  CHECK(service.expect().out == "served\n");
  CHECK(box.read("a.status") == "4");
  CHECK_THAT(box.read("a.err"), has("no trace was written") && has(why));
  CHECK_THAT(box.read("said"), has(why));
  CHECK(!box.exists("t.gpurr"));
}

}  // namespace

TEST_CASE("memory is copied while the program runs, and a later trigger copies only what has changed", "[any-driver]") {
  const Sandbox box;
  serveWhile(box, "--window signal --strict",
             "trigger a --for 100ms --wait --json; trigger b --for 100ms --wait --json")
      .expect();
  const json first = traceTold(box, "a");
  CHECK(std::filesystem::equivalent(first["path"].get<std::string>(), box.path("t.gpurr")));
  CHECK(first["bytes"] == std::filesystem::file_size(box.path("t.gpurr")));
  // The zeros are copied once.
  CHECK(copiedIn(first["background_copies"]) >= 96 * kMiB);
  CHECK(copiedIn(first["background_copies"]) < 120 * kMiB);
  CHECK(copiedIn(first["stalls"]) < 8 * kMiB);
  CHECK(copiedIn(traceTold(box, "b")["background_copies"]) < 8 * kMiB);

  const json info = box.info();
  CHECK(info["stalls"] == first["stalls"]);
  CHECK(info["stalls"].front()["when"] == "start");
  CHECK(info["stalls"].back()["when"] == "end");
  CHECK(info["qmds"] == first["launches"]);
  CHECK_THAT(box.gpurr({"info", "t.gpurr"}).expect().out, has("while the program ran") && has("for the results"));
  checkVerified(box, "t.gpurr");
  std::filesystem::remove(box.path("t.gpurr"));
  checkVerified(box, "t.2.gpurr");
  box.gpurr({"replay", "t.2.gpurr", "--backend", "hw", "--skip-launch", "last", "--no-search"}).expect(1);
}

TEST_CASE("memory that changed again after it was copied ahead is left for the pause next time", "[any-driver]") {
  const Sandbox box;
  serveWhile(box, "--window signal --strict --max-pause 60s",
             "trigger a --for 100ms --wait --json; trigger b --for 100ms --wait --json", "touch churn")
      .expect();
  CHECK(copiedIn(traceTold(box, "a")["background_copies"]) >= 96 * kMiB);
  CHECK(copiedIn(traceTold(box, "b")["background_copies"]) < 48 * kMiB);
  checkVerified(box, "t.2.gpurr");
}

TEST_CASE("a plain trigger returns once the window can open, and memory may be freed meanwhile", "[any-driver]") {
  const Sandbox box;
  serveWhile(box, "--window signal --strict", "touch juggle; trigger a; sleep 1.2; trigger b --wait --json").expect();
  CHECK(traceTold(box, "b")["launches"] > 0);
  checkVerified(box, "t.gpurr");
}

// Unlike cuMemFree, such a free does not wait for the recorder's stream.
TEST_CASE("memory that is freed in stream order stays until the copy of it has ended", "[any-driver]") {
  const Sandbox box;
  const std::string triggers = "touch shed; for i in 1 2 3 4; do trigger a --for 500ms --wait --json; done";
  CHECK(serveWhile(box, "--window signal --strict", triggers).expect().out == "served\n");
  checkVerified(box, "t.4.gpurr");
}

TEST_CASE("staging that is reserved needs a size that the host has") {
  const Sandbox box;
  CHECK_THAT(box.record("basic", {"--reserve-staging"}).expect(2).err, has("needs a size"));
  CHECK_THAT(box.record("basic", {"--reserve-staging", "--staging", "100000GiB"}).expect(4).err, has("is available"));
  box.record("basic", {"--reserve-staging", "--staging", "64MiB", "--strict"}).expect();
}

TEST_CASE("memory beyond the staging's limit waits on disk") {
  const Sandbox box;
  serveWhile(box, "--window signal --strict --staging 8MiB",
             "trigger a --for 100ms --wait --json; grep RssAnon /proc/$(cat /proc/$R/task/$R/children | tr -d ' "
             "')/status >held")
      .expect();
  CHECK(copiedIn(traceTold(box, "a")["background_copies"]) >= 96 * kMiB);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  CHECK(std::stoul(box.read("held").substr(8)) * kKiB < 64 * kMiB);
#endif
  checkVerified(box, "t.gpurr");
}

TEST_CASE("a window is given up, and the program goes on, if its memory cannot be saved as asked") {
  const Sandbox box;
  const std::string trigger = "trigger a --for 100ms --wait";
  SECTION("since the pause would be too long") {
    checkGivenUp(box, serveWhile(box, "--window signal --max-pause 1us", trigger), "would have paused for");
  }
  SECTION("since it changes too fast") {
    checkGivenUp(box, serveWhile(box, "--window signal --max-pause 5ms", "touch churn; sleep 0.2;" + trigger),
                 "changes faster than it can be copied");
  }
  SECTION("since the GPU is full") {
    checkGivenUp(box, serveWhile(box, "--window signal", trigger, "touch fill"), "the GPU is full");
  }
  // The limit leaves room for the recorder's shared memory, which counts as files.
  const std::string limitFiles = "prlimit --fsize=20000000 --pid $(cat /proc/$R/task/$R/children);";
  const std::string afterFirst = "trigger first --for 10ms --wait; rm t.gpurr;" + limitFiles + trigger;
  SECTION("since the disk has no room for the trace") {
    checkGivenUp(box, serveWhile(box, "--window signal", afterFirst), "File too large");
    CHECK(!box.exists("t.2.gpurr"));
  }
}

TEST_CASE("a window at an exact place stages its memory too, if its pauses have a limit", "[any-driver]") {
  const Sandbox box;
  const Outcome outcome = box.record("large-step", {"--window", "profiler", "--max-pause", "60s", "--strict"}).expect();
  CHECK(outcome.out == box.scenario("large-step").expect().out);
  CHECK_THAT(outcome.err, has("the program does not wait for that"));
  CHECK(saltsIn(traceIn(box)) == Salts{1, 2});
  checkVerified(box, "t.gpurr");
  CHECK_THAT(
      box.record("large-step", {"--window", "profiler", "--max-pause", "60s", "--max-size", "3MiB"}).expect().err,
      has("stopped at its size limit"));
}

TEST_CASE("where pauses matter, the recorder soon stops waiting for a GPU that another process has") {
  Sandbox box;
  const auto slicesWaited = [&](const std::string& log, const Arguments& flags) {
    box.set("STAND_IN_SHARED", box.path(log));
    CHECK_THAT(box.record("basic", flags).expect().err, has("another process kept the GPU busy"));
    return box.read(log).size();
  };
  // The clock is read at each end of the window, and a few launches test the timestamps.
  constexpr size_t kMostIn20msTwice = 25;
  CHECK(slicesWaited("limited", {"--max-pause", "60s"}) <= kMostIn20msTwice);
  CHECK(slicesWaited("unlimited", {}) > kMostIn20msTwice);
}

TEST_CASE("a program that dies of a fault leaves a trace that replays up to it", "[any-driver]") {
  const auto [scenario, status] =
      GENERATE(std::pair("faults", kAborted), std::pair("faults-in-graph", kAborted), std::pair("faults-unawares", 0));
  const std::string window = GENERATE("all", "last:5s");
  CAPTURE(scenario, window);
  const Sandbox box;
  box.record(scenario, {"--window", window, "--max-pause", "60s"}).expect(status);
  CHECK(saltsIn(traceIn(box)) == Salts{1, kSaltOfCrash});
  CHECK(!box.exists("t.2.gpurr"));
  checkReplaysTheFault(box);
}

TEST_CASE("a graph's upload is recorded even if the graph faults") {
  const Sandbox box;
  box.record("faults-in-graph").expect(kAborted);
  const Trace trace = traceIn(box);
  const auto upload =
      std::ranges::find_if(trace.hostBytes, [&](const auto& entry) { return trace[entry.first].isGraphNode; });
  REQUIRE(upload != trace.hostBytes.end());
  CHECK(loadUnaligned<uint32_t>(trace.blobs->read(upload->second).data()) == 7);
}

TEST_CASE("a flight recorder writes its last stretch on each trigger and at the end, and nothing before",
          "[any-driver]") {
  const Sandbox box;
  serveWhile(box, kFlight + " --strict",
             "sleep 3; ls >before; trigger a --wait --json; trigger no --for 1s; sleep 2; trigger b --wait --json")
      .expect();
  CHECK_THAT(box.read("before"), !has(".gpurr"));
  CHECK_THAT(box.read("no.err"), has("takes no length"));
  CHECK(traceTold(box, "b")["complete"] == true);
  uint32_t lastStart = 0;
  for (const char* name : {"t.gpurr", "t.2.gpurr"}) {
    const Trace trace = traceIn(box, name);
    CHECK(saltsIn(trace).front() > std::exchange(lastStart, saltsIn(trace).front()));
    CHECK(trace.operations.back().issued >= 300ms);
    CHECK(snapshotsIn(trace) >= 1);
    CHECK(snapshotsIn(trace) <= 2);
    CHECK(!trace.runs.front().repetitions.empty());
    checkVerified(box, name);
  }
  checkVerified(box, "t.3.gpurr");
}

TEST_CASE("a flight recorder with long pauses waits longer for its next snapshot, and then needs only the last") {
  const Sandbox box;
  const std::string triggerUntilOneSnapshot = R"sh(
    sleep 3
    for try in $(seq 30); do
      trigger a --wait --json
      [ "$(grep -o '"snapshot"' a.out | wc -l)" = 1 ] && break
      sleep 0.1
    done)sh";
  serveWhile(box, kFlight, triggerUntilOneSnapshot).expect();
  const std::string name = std::filesystem::path(traceTold(box, "a")["path"].get<std::string>()).filename();
  const Trace trace = traceIn(box, name);
  CHECK(snapshotsIn(trace) == 1);
  CHECK(saltsIn(trace).front() > 0);
  CHECK(trace.operations.back().issued >= 300ms);
  checkVerified(box, name);
}

TEST_CASE("a flight recorder's trace has the nodes of a graph that was first launched long before", "[any-driver]") {
  const Sandbox box;
  serveWhile(box, kFlight + " --strict", "sleep 3; trigger a --wait --json", "touch decode").expect();
  CHECK(traceTold(box, "a")["complete"] == true);
  checkVerified(box, "t.gpurr");
}

TEST_CASE("a flight recorder clears new memory to its last byte", "[any-driver]") {
  const Sandbox box;
  CHECK(box.record("reuse-memory", {"--window", "last:60s"}).expect().out == "0 0 0 0 ");
  checkVerified(box, "t.gpurr");
}

TEST_CASE("a flight recorder's own work on memory goes through graphs, which do not slow the program's kernels") {
  Sandbox box;
  box.set("STAND_IN_ROUTES", box.path("routes"));
  box.record("reuse-memory", {"--window", "last:60s"}).expect();
  CHECK_THAT(box.read("routes"), has("gpurr_zero in a graph") && has("mix in a stream") && !has("(driver)"));
  serveWhile(box, kFlight, "await 'grep -q gpurr_checksum routes'").expect();
  CHECK_THAT(box.read("routes"), has("gpurr_checksum in a graph") && !has("gpurr_checksum in a stream"));
}

TEST_CASE("the recorder loads its kernels as a library, since compiling a module would stop a service's launches") {
  Sandbox box;
  box.set("STAND_IN_LIBRARIES", box.path("from-libraries"));
  serveWhile(box, "--window signal", "trigger a --for 10ms --wait --json").expect();
  CHECK_THAT(box.read("from-libraries"), has("gpurr_checksum") && has("gpurr_empty"));
}

TEST_CASE("a flight recorder keeps the time before a fault", "[any-driver]") {
  const Sandbox box;
  serveWhile(box, kFlight, "sleep 3; touch crash; await 'grep -q wrote said'").expect(kAborted);
  CHECK(saltsIn(traceIn(box)).front() > 0);
  CHECK(!box.info()["stalls"].empty());
  checkReplaysTheFault(box);
}

TEST_CASE("a flight recorder's trace of a killed program replays, and is not called verified") {
  const Sandbox box;
  serveWhile(box, kFlight, "sleep 1; touch die; await 'grep -q wrote said'").expect(128 + SIGKILL);
  CHECK_THAT(box.info()["missing"].dump(), has("the program ended without closing its window"));
  const json run = box.replayOnHardware({"--json", "--repeat", "1"}).expect().json();
  CHECK(run["verified"] == false);
  CHECK(!run["launches"].empty());
}

TEST_CASE("a flight recorder that cannot keep its pauses short says so, and the program goes on") {
  const Sandbox box;
  const Outcome service = serveWhile(box, "--window last:300ms --max-pause 1us", "sleep 1; trigger a --wait");
  CHECK(service.expect().out == "served\n");
  CHECK(box.read("a.status") == "4");
  CHECK_THAT(box.read("said"), has("would have paused for"));
  for (const char* window : {"last:", "last:5", "last:1ms"}) box.record("basic", {"--window", window}).expect(2);
  box.record("basic", {"--max-pause", "0ms"}).expect(2);
}

}  // namespace gpurr::test
