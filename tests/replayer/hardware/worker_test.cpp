// gpurr-worker: how often it starts, and what becomes of it and of its output.
#include <nlohmann/json.hpp>

#include <algorithm>

#include "tests/support/catch.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "traces/format/writer.h"

namespace gpurr::test {
namespace {

int64_t startsFor(Sandbox& box, Arguments arguments) {
  box.write("starts", "");
  box.set("STAND_IN_STARTS", box.path("starts"));
  arguments.insert(arguments.end(), {"--repeat", "1"});
  box.gpurr(arguments).expect();
  return std::ranges::count(box.read("starts"), '\n');
}

void recordTwo(Sandbox& box) {
  box.set("STAND_IN_LOW_ADDRESSES", "1");
  box.record("wide").expect();
  box.gpurr({"record", "-o", "moved.gpurr", "--address-offset", "1GiB", "--", builtPath("test-programs/scenarios"),
             "basic"})
      .expect();
}

}  // namespace

TEST_CASE("a sweep, a calibration and a search for a split each load once") {
  Sandbox box;
  recordTwo(box);
  CHECK(startsFor(box, {"sweep", "t.gpurr", "--backend", "hw", "--target", "3x"}) == 1);
  CHECK(startsFor(box, {"calibrate", "t.gpurr", "-o", "c.gpurr"}) == 1);
  CHECK(startsFor(box, {"sweep", "t.gpurr", "moved.gpurr", "--backend", "hw", "--sizes", "16,32,64"}) == 1);
}

TEST_CASE("with green contexts, only partitions that were not known at first need another worker") {
  Sandbox box;
  recordTwo(box);
  CHECK(startsFor(box, {"sweep", "t.gpurr", "--mechanism", "green"}) == 1);
  CHECK(startsFor(box, {"sweep", "t.gpurr", "--mechanism", "green", "--target", "3x"}) == 2);
  CHECK(startsFor(box, {"sweep", "t.gpurr", "moved.gpurr", "--mechanism", "green", "--sizes", "16,32,64"}) == 1);
}

TEST_CASE("with green contexts, the two halves of every split are apart", "[any-driver]") {
  Sandbox box;
  recordTwo(box);
  const Outcome outcome =
      box.gpurr({"sweep", "t.gpurr", "moved.gpurr", "--mechanism", "green", "--sizes", "32,64,96", "--repeat", "1"});
  CHECK_THAT(outcome.expect().err, !has("shares SMs"));
}

TEST_CASE("a kernel's printf goes to standard error, and never into the JSON") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_PRINT", "gather");
  const Outcome outcome = box.replayOnHardware({"--json"}).expect();
  CHECK(outcome.json()["backend"] == "hw");
  CHECK_THAT(outcome.err, has("hello from gather\n"));
}

TEST_CASE("a crash of the worker names the signal and the launch") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_CRASH", "gather");
  CHECK_THAT(box.replayOnHardware().expect(1).err, has("the replay process died on launch") && has("Aborted"));
}

TEST_CASE("the watchdog also stops a probe of the GPU that never ends") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_HANG", "gpurr_locate");
  CHECK_THAT(box.replayOnHardware({"--watchdog", "100ms"}).expect(4).err, has("did not answer for 10.1"));
}

TEST_CASE("the worker ends when its caller is killed") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_HANG", "gather");
  box.set("STAND_IN_LOG", box.path("log"));
  // The worker inherits the pipe to cat as its standard error, so cat ends only when the worker has.
  box.run(
         {"sh", "-c",
          R"(("$0" replay t.gpurr --backend hw & until [ -s log ]; do sleep 0.05; done; kill -9 $!) 2>&1 | timeout 20 cat)",
          builtPath("bin/gpurr")})
      .expect();
}

TEST_CASE("the worker ignores a hang-up if its caller does") {
  Sandbox box;
  box.record("basic").expect();
  box.set("STAND_IN_HANG", "gather");
  box.set("STAND_IN_LOG", box.path("log"));
  box.set("STAND_IN_STARTS", box.path("starts"));
  const std::string script = R"sh(trap "" HUP; "$0" replay t.gpurr --backend hw --watchdog 2s &
                                  until [ -s log ]; do sleep 0.05; done; kill -HUP $(cat starts); wait $!)sh";
  CHECK_THAT(box.run({"sh", "-c", script, builtPath("bin/gpurr")}).expect(1).err, has("stuck on launch 1"));
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a worker that runs out of host memory is this machine's limit, and not a bug") {
  const Sandbox box;
  TraceWriter writer(File::createPrivate(box.path("t.gpurr")));
  writer.add(Origin{.hasData = true});
  writer.add(h100());
  Module module;
  const Bytes zeros(64 * kMiB);
  while (module.image.size < 3 * kGiB) writer.store(module.image, zeros, TraceWriter::Material::code);
  for (const Record& record : std::vector<Record>{module, Function{ModuleId{0}, "k"}, Stream{}, Operation{Launch{}}})
    writer.add(record);
  writer.finish();
  const Outcome outcome =
      box.run({"sh", "-c", R"(ulimit -d 2000000; exec "$0" replay t.gpurr --backend hw)", builtPath("bin/gpurr")});
  CHECK_THAT(outcome.expect(4).err, has("ran out of host memory"));
}
#endif

TEST_CASE("a missing worker is named, and the worker refuses to be run by hand") {
  Sandbox box;
  box.record("basic").expect();
  box.set("GPURR_HOME", box.path("nowhere"));
  CHECK_THAT(box.replayOnHardware().expect(4).err, has("nowhere/bin/gpurr-worker") && has("GPURR_HOME"));
  CHECK_THAT(box.run({builtPath("bin/gpurr-worker")}).expect(2).err, has("Run gpurr instead"));
}

TEST_CASE("a strict replay or sweep passes only if it is verified, and a finding wins", "[any-driver]") {
  const Sandbox box;
  box.record("basic").expect();
  box.replayOnHardware({"--strict"}).expect(0);
  box.gpurr({"sweep", "t.gpurr", "--backend", "hw", "--sizes", "16", "--repeat", "1", "--strict"}).expect(0);
  box.replayOnHardware({"--strict", "--skip-launch", "last"}).expect(1);

  box.write("s.json", R"({"launches": [{"blocks": 1, "threads": 32, "block_ns": 1000}]})");
  box.gpurr({"import", "s.json", "-o", "unchecked.gpurr"}).expect();
  box.gpurr({"replay", "unchecked.gpurr", "--backend", "hw"}).expect(0);
  CHECK_THAT(box.gpurr({"replay", "unchecked.gpurr", "--backend", "hw", "--strict"}).expect(3).err,
             has("is not verified"));
  box.gpurr({"replay", "t.gpurr", "unchecked.gpurr", "--backend", "hw", "--repeat", "1", "--strict"}).expect(3);
}

TEST_CASE("calibrate refuses the runs of a replay whose results were wrong") {
  const Sandbox box;
  box.record("basic").expect();
  box.replayOnHardware({"--partition", "16", "-o", "right.gpurr"}).expect(0);
  box.replayOnHardware({"--partition", "16", "--skip-launch", "last", "-o", "wrong.gpurr"}).expect(1);
  box.gpurr({"calibrate", "t.gpurr", "--from", "right.gpurr", "-o", "c.gpurr"}).expect(0);
  CHECK_THAT(box.gpurr({"calibrate", "t.gpurr", "--from", "wrong.gpurr", "-o", "d.gpurr"}).expect(1).err,
             has("computed other results"));
  CHECK(!box.exists("d.gpurr"));
}

}  // namespace gpurr::test
