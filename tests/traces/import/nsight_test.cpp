#include <nlohmann/json.hpp>
#include <sqlite3.h>

#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/traces/import/profiles.h"

namespace gpurr::test {
namespace {

std::string databaseOf(const std::string& sql) {
  const Sandbox box;
  sqlite3* connection = nullptr;
  sqlite3_open(box.path("made").c_str(), &connection);
  const int status = sqlite3_exec(connection, ("PRAGMA synchronous = OFF;" + sql).c_str(), nullptr, nullptr, nullptr);
  INFO(sqlite3_errmsg(connection));
  sqlite3_close(connection);
  REQUIRE(status == SQLITE_OK);
  return box.read("made");
}

// `changes` are SQL, in which KERNEL and the like stand for the tables of activities.
std::string capture(std::string changes = {}) {
  for (const std::string table : {"KERNEL", "MEMCPY", "RUNTIME", "CUDA_EVENT", "SYNCHRONIZATION", "GRAPH_TRACE"}) {
    for (size_t at = changes.find(" " + table); at != std::string::npos; at = changes.find(" " + table, at + 1))
      changes.insert(at + 1, "CUPTI_ACTIVITY_KIND_");
  }
  const Bytes sql = File::openToRead(sourcePath("tests/traces/import/capture.sql")).readAll();
  return databaseOf(std::string(textOf(sql)) + changes);
}

// The steps are the upload, produce, consume, the fill and finish.
bool consumerWaits(const Trace& trace) { return planOf(trace).steps.at(2).after == std::vector{StepId{1}}; }

}  // namespace

TEST_CASE("a capture's kernels, copies, fills, streams and GPU are imported") {
  const Imported imported = importText(capture());
  const Trace& trace = imported.trace;
  const std::vector<Launch> launches = all<Launch>(trace);
  REQUIRE(launches.size() == 3);
  CHECK(launches[0] == Launch{.grid = {8, 4}, .block = {128}, .cluster = {2}, .dynamicSharedBytes = 2048});
  CHECK(trace.functions.at(0).attribute(FunctionAttribute::registers) == 40);
  CHECK(trace.functions.at(0).attribute(FunctionAttribute::staticSharedBytes) == 1024);
  CHECK(launches[1].cooperative);
  CHECK(all<Copy>(trace) == std::vector{Copy{{Space::device}, {Space::pinned}, {kMiB}}});
  CHECK(all<Fill>(trace).at(0).extent.bytes() == 4096);
  CHECK(trace.streams == std::vector<Stream>{{Stream::Kind::legacy}, {Stream::Kind::nonBlocking, -2}});
  CHECK(trace.device.profile.smCount() == 132);
  CHECK(trace.runs.at(0).info.driverVersion == 13010);
  CHECK(measuredTotalOf(trace) == 300us);
  CHECK(notesOf(imported) ==
        "the profile has 3 kernels on GPU 0, 1 kernel on GPU 1; a trace holds one GPU, so this one holds GPU 0; gpurr "
        "import with `gpu` "
        "picks another");
}

TEST_CASE("a capture's NVTX ranges cover what was issued inside them") {
  const Trace trace = importText(capture()).trace;
  CHECK(rangesOf(trace) == std::vector<std::string>{"prefill: produce", "decode: consume finish"});
  CHECK(trace.ranges.at(1).domain == "server");
}

TEST_CASE("a capture's waits are kept, and inferred where it lacks the events") {
  const Trace named = importText(capture()).trace;
  CHECK(consumerWaits(named));
  CHECK(planOf(named).steps.at(4).after == std::vector{StepId{3}});

  CHECK(importText(capture("UPDATE SYNCHRONIZATION SET deviceId = 1")).trace.operations == named.operations);

  const Imported inferred = importText(capture("DROP TABLE CUDA_EVENT"));
  CHECK(consumerWaits(inferred.trace));
  CHECK_THAT(notesOf(inferred), has("1 wait between streams was inferred") && has("--cuda-event-trace=true"));

  CHECK_FALSE(consumerWaits(
      importText(capture("DROP TABLE SYNCHRONIZATION; DELETE FROM RUNTIME WHERE correlationId = 4")).trace));
}

TEST_CASE("a capture's GPUs and processes stay apart") {
  const Trace other = importText(capture(), {.gpu = 1}).trace;
  CHECK(other.operations.size() == 1);
  CHECK(other.device.profile.smCount() == 68);

  const std::string onOneGpu = capture("UPDATE KERNEL SET deviceId = 0");
  const Imported busiest = importText(onOneGpu);
  CHECK(all<Launch>(busiest.trace).size() == 3);
  CHECK_THAT(notesOf(busiest), has("1 kernel on GPU 0 from process 200") && has("`process` picks another"));
  CHECK(all<Launch>(importText(onOneGpu, {.process = "200"}).trace).size() == 1);
  CHECK_THAT(complaintAbout(onOneGpu, {.process = "300"}), has("none from process 300, but 3 kernels"));
}

TEST_CASE("the schema of 2023 gives the same trace, but for what it lacks") {
  const Imported old = importText(capture(R"(
      ALTER TABLE KERNEL DROP clusterX; ALTER TABLE KERNEL DROP greenContextId; ALTER TABLE KERNEL DROP graphId;
      DROP TABLE TARGET_INFO_CUDA_DEVICE; DROP TABLE TARGET_INFO_CUDA_CONTEXT_INFO; DROP TABLE META_DATA_CAPTURE;
      CREATE TABLE TARGET_INFO_CUDA_NULL_STREAM AS SELECT 7 AS streamId, 100 AS processId)"));
  const Trace current = importText(capture("UPDATE KERNEL SET clusterX = 0")).trace;
  CHECK(old.trace.operations == current.operations);
  CHECK(old.trace.streams == current.streams);
  CHECK(old.trace.device == current.device);
  CHECK_THAT(notesOf(old), has("does not say which kernels run in clusters"));
}

TEST_CASE("a green context's kernels keep to as many SMs as it has") {
  const std::string inContext = "UPDATE KERNEL SET greenContextId = 2 WHERE streamId = 13;";
  const Trace trace = importText(capture(inContext)).trace;
  CHECK(trace.streams.at(1).smCount == 16);
  CHECK(all<Launch>(trace).at(1).allowedSms.size() == 16);
  CHECK(all<Launch>(trace).at(0).allowedSms.empty());
  CHECK_THAT(
      notesOf(importText(capture(inContext + "ALTER TABLE TARGET_INFO_CUDA_CONTEXT_INFO DROP numMultiprocessors"))),
      has("lacks the sizes of 1 green context"));
}

TEST_CASE("the nodes of a captured graph make one launch of it") {
  const std::string marked = GENERATE("graphId = 5", "graphNodeId = (5 << 32) + rowid");
  const Trace trace = importText(capture("UPDATE KERNEL SET correlationId = 2, " + marked + " WHERE rowid < 3")).trace;
  CHECK(all<GraphLaunch>(trace) == std::vector{GraphLaunch{0}});
  CHECK(std::ranges::count_if(trace.operations, [](const Operation& one) { return one.isGraphNode && one.isWork(); }) ==
        2);
  CHECK(consumerWaits(trace));
}

TEST_CASE("a graph that was captured as a whole is a gap, with the option that would close it") {
  const std::string graph = R"(CREATE TABLE GRAPH_TRACE AS SELECT 320000 AS start, 420000 AS "end", 0 AS deviceId,
                                   7 AS streamId, 9 AS correlationId, 100 << 24 AS globalPid, 5 AS graphId;)";
  const Imported imported = importText(capture(graph));
  CHECK_THAT(notesOf(imported), has("lacks the kernels of 1 graph launch") && has("--cuda-graph-trace=node"));
  CHECK_FALSE(imported.trace.gaps.none());
  CHECK(importText(capture()).trace.gaps.none());
  CHECK_THAT(complaintAbout(capture(graph + "DROP TABLE KERNEL")), has("no kernels") && has("--cuda-graph-trace=node"));
}

TEST_CASE("what else a capture lacks is said") {
  const auto [changes, note] = GENERATE(table<std::string, std::string>({
      {"DROP TABLE TARGET_INFO_GPU", "does not describe its GPU, so it gets h100"},
      {"DELETE FROM RUNTIME WHERE correlationId = 8", "lacks the calls that issued 1 kernel"},
      {"DROP TABLE NVTX_EVENTS; INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:COLLECT_NVTX_TRACE', 'false')",
       "--trace=cuda,nvtx"},
      {"UPDATE MEMCPY SET copyKind = 11", "1 migration of managed memory left out"},
      {"UPDATE MEMCPY SET end = 0", "no possible start or duration"},
  }));
  CHECK_THAT(notesOf(importText(capture(changes))), has(note));
}

TEST_CASE("a damaged capture, or another SQLite file, is refused with the cause") {
  const auto [changes, cause] = GENERATE(table<std::string, std::string>({
      {"UPDATE KERNEL SET gridX = 0 WHERE rowid = 2", "row 2 of CUPTI_ACTIVITY_KIND_KERNEL: CUDA allows no grid"},
      {"UPDATE KERNEL SET start = 'soon'", "'start' is not a whole number"},
      {"UPDATE KERNEL SET clusterX = 3", "does not divide by its 'clusterX'"},
      {"ALTER TABLE KERNEL DROP gridY", "it has no 'gridY'"},
      {"DELETE FROM StringIds WHERE id = 2", "names string 2"},
      {"UPDATE NVTX_EVENTS SET text = printf('%.*c', 300000, 'a')", "a name is longer than the limit"},
      {"DROP TABLE StringIds", "an SQLite file, but not an export of Nsight Systems"},
      {"CREATE TABLE StringTable (value)", "a profile of nvprof"},
      {"PRAGMA journal_mode = WAL", "journal_mode=DELETE"},
      {"DROP TABLE MEMCPY; CREATE VIEW MEMCPY AS WITH RECURSIVE endless AS (SELECT 1 UNION ALL SELECT 1 FROM endless) "
       "SELECT count(*) FROM endless",
       "SQLite cannot read it"},
  }));
  CHECK_THAT(complaintAbout(capture(changes)), has(cause));
  CHECK_THAT(complaintAbout(capture().substr(0, 9000)), has("SQLite cannot read it"));
}

TEST_CASE("a capture simulates, paced, as long as it was measured") {
  const Sandbox box;
  box.write("run.sqlite", capture());
  const nlohmann::json replay = box.gpurr({"replay", "run.sqlite", "--pace", "recorded", "--json"}).expect().json();
  CHECK(replay["total_ns"].get<double>() == Approx(300'000).epsilon(0.03));
}

TEST_CASE("a .nsys-rep is exported by the nsys on the PATH, and otherwise the command is printed") {
  Sandbox box;
  box.write("run.nsys-rep", "NVIDIA Tegra Profiler Report 2026");
  box.write("exported", capture());
  box.set("PATH", box.path(""));
  box.set("TMPDIR", box.path("tmp"));
  std::filesystem::create_directory(box.path("tmp"));
  CHECK_THAT(box.gpurr({"info", "run.nsys-rep"}).expect(2).err, has("nsys export --type sqlite run.nsys-rep"));

  const auto install = [&](const std::string& script) {
    box.write("nsys", "#!/bin/sh\n" + script);
    std::filesystem::permissions(box.path("nsys"), std::filesystem::perms::owner_all);
  };
  install("echo 'the report is too new' >&2; exit 1");
  CHECK_THAT(box.gpurr({"info", "run.nsys-rep"}).expect(2).err, has("nsys could not export it: the report is too new"));
  install(R"(/bin/cmp "$8" run.nsys-rep && /bin/cp exported "$7")");
  CHECK(box.info("run.nsys-rep")["launches"] == 3);
  CHECK(std::filesystem::is_empty(box.path("tmp")));
}

}  // namespace gpurr::test
