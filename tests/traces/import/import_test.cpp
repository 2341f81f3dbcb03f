#include <nlohmann/json.hpp>

#include "gpu/device_file.h"
#include "tests/support/h100.h"
#include "tests/support/sandbox.h"
#include "tests/traces/import/profiles.h"

namespace gpurr::test {
namespace {

const std::string kResnet = sourcePath("tests/data/h100/resnet50.pt.trace.json.gz");

}  // namespace

TEST_CASE("a scenario's launches are expanded and ordered by issue") {
  const Trace trace =
      scenario(R"({"name": "tick", "blocks": 1, "threads": 32, "block_ns": 1e3, "period_ns": 100, "count": 3},
                                  {"blocks": 8, "threads": 64, "duration_ns": 500, "issue_ns": 150, "stream": 2,
                                   "high_priority": true, "allowed_sms": [3, 2]})");
  std::vector<Nanoseconds> issues;
  for (const Operation& operation : trace.operations) issues.push_back(operation.issued);
  CHECK(issues == std::vector<Nanoseconds>{0ns, 100ns, 150ns, 200ns});
  CHECK(trace.functions.size() == 2);
  CHECK(trace[StreamId{2}].priority < 0);
  CHECK(formatSms(trace.operations[2].as<Launch>()->allowedSms) == "2-3");
  CHECK(trace.runs.at(0).durationOf(OperationId{2}) == 500ns);
}

TEST_CASE("a mistake in a scenario is named, with its launch") {
  const auto [keys, cause] = GENERATE(table<std::string, std::string>({
      {R"("block_ns": 1, "blokcs": 2)", "the key 'blokcs' is unknown"},
      {R"("block_ns": 1, "blocks": 2)", "'blocks' is given twice"},
      {R"("stream": 0)", "exactly one of"},
      {R"("block_ns": 1, "duration_ns": 1)", "exactly one of"},
      {R"("block_ns": 1.5)", "'block_ns' should be a whole number"},
      {R"("block_ns": "1")", R"(not "1")"},
      {R"("block_ns": 1, "cluster": 3)", "do not divide into clusters of 3"},
      {R"("block_ns": 1, "registers": 255)", "no SM of NVIDIA H100"},
      {R"("block_ns": 1, "cooperative": true)", "resident at once"},
      {R"("block_ns": 1, "allowed_sms": [])", "'allowed_sms' is empty"},
      {R"("block_ns": 1, "allowed_sms": [132])", "names SM 132"},
      {R"("duration_ns": 1, "cluster": 8, "allowed_sms": [0, 1])", "at most 2 SMs in any GPC"},
      {R"("block_ns": 1, "period_ns": 5)", "needs a 'count'"},
      {R"("block_ns": 1, "count": 10000000)", "limited to 10000000 launches"},
      {R"("block_ns": 1, "high_priority": true)", "earlier launch in stream 0"},
  }));
  CHECK_THAT(complaintAbout(R"({"launches": [{"blocks": 1, "threads": 1, "block_ns": 1, "high_priority": false},
                                             {"name": "bad", "blocks": 800, "threads": 1024, )" +
                            keys + "}]}"),
             has("in.json: launch 1 (bad)") && has(cause));
}

TEST_CASE("a file that is not what import reads is refused with the cause") {
  CHECK_THAT(complaintAbout(""), has("empty"));
  CHECK_THAT(complaintAbout("{}"), has("neither 'launches'"));
  CHECK_THAT(complaintAbout("{\n\n launches"), has("not JSON, at line 3"));
  CHECK_THAT(complaintAbout(R"({"launches": [)"), has("cut short"));
  CHECK_THAT(complaintAbout(R"({"launches": []})"), has("'launches' is empty"));
  CHECK_THAT(complaintAbout(R"({"launches": [], "gpu": 1})"), has("'gpu' is unknown"));
  CHECK_THAT(complaintAbout(std::string(100'000, '[')), has("nested more than 64"));
  CHECK_THAT(complaintAbout('"' + std::string(70 * kMiB, 'a')), has("more than 64 MiB"));
  CHECK_THAT(complaintAbout(std::string(textOf(File::openToRead(kResnet).readAll()).substr(0, 9000))),
             has("gzip data is cut short"));
  CHECK_THAT(complaintAbout(profile({call("cudaLaunchKernel", "1", 1)})), has("no kernels"));
  CHECK_THAT(complaintAbout(profile({kernel("1", 7, 1)})), has("`device`"));
  CHECK_THAT(complaintAbout(profile({kernel("1", 7, 1), call("hipLaunchKernel", "0", 1)})), has("AMD"));
  CHECK_THAT(complaintAbout(profile({kernel("[]", 7, 1)})), has("event 0 (k): 'ts'"));
}

TEST_CASE("a byte-order mark and CRLF change nothing") {
  const std::string launches = R"("launches": [{"blocks": 3, "threads": 32, "block_ns": 9}])";
  CHECK(importText("\xEF\xBB\xBF{\r\n" + launches + "\r\n}\r\n").trace.operations ==
        importText("{" + launches + "}").trace.operations);
}

TEST_CASE("a profile keeps its nanoseconds, in either spelling, and one GPU is chosen") {
  const std::string json = profile(
      {kernel("1700000000000000.001", 7, 1, 1, "Kernel"), kernel("1700000000000200", 7, 2, 1), kernel("5", 7, 3)});
  const auto [trace, notes, deviceFile] = importText(json, {h100()});
  CHECK(intervalOf(trace.runs.at(0), 1) == Interval{199'999ns, 299'999ns});
  CHECK_THAT(notes.at(0).text(), has("1 kernel on GPU 0, 2 kernels on GPU 1"));
  CHECK(importText(json, {h100(), 0}).trace.operations.size() == 1);
  CHECK_THROWS_WITH(importText(json, {h100(), 2}), has("none on GPU 2"));
}

TEST_CASE("a profile's waits between streams are kept, whether it names them or not") {
  std::vector<std::string> events = {kernel("10", 7, 1), kernel("120", 9, 4), call("cudaLaunchKernel", "0", 1),
                                     call("cudaLaunchKernel", "6", 4)};
  const auto waits = [&] { return !planOf(importText(profile(events), {h100()}).trace).steps.at(1).after.empty(); };
  CHECK_FALSE(waits());
  SECTION("by a call alone") { events.push_back(call("cudaStreamWaitEvent", "4", 3)); }
  SECTION("by name") {
    events.push_back(
        event("cuda_sync", "Stream Wait Event", "4", 1,
              R"("stream": 9, "correlation": 3, "wait_on_stream": 7, "wait_on_cuda_event_record_corr_id": 2)"));
  }
  SECTION("through the host") {
    events.back() = call("cudaLaunchKernel", "115", 4);
    events.push_back(call("cudaStreamSynchronize", "110", 3));
  }
  CHECK(waits());
}

TEST_CASE("every built-in GPU loads, and all but the measured one say that they are from published figures") {
  for (const std::string& name : builtInDeviceNames()) {
    const Device device = loadDevice(name);
    CHECK(device.topology.measured() == (name == "h100"));
    CHECK(device.profile.name.ends_with("(published figures)") == (name != "h100"));
  }
  CHECK_THROWS_WITH(loadDevice("h101"), has("neither a built-in GPU nor a file"));
}

TEST_CASE("a PyTorch profile is imported, calibrated from a recording and simulated, on any GPU") {
  const Sandbox box;
  box.gpurr({"import", kResnet, "-o", "t.gpurr"}).expect();
  CHECK(box.info()["launches"] == 282);
  const nlohmann::json half = box.gpurr({"replay", "t.gpurr", "--partition", "gpc:0-3", "--json"}).expect().json();
  CHECK(half["calibrated"] == false);
  CHECK(half["expected_error"] > 0.01);
  CHECK_THAT(box.gpurr({"replay", "t.gpurr"}).expect().out, has("not calibrated, expected error 1%"));
  CHECK_THAT(box.gpurr({"calibrate", "t.gpurr", "-o", "c.gpurr"}).expect(2).err, has("--from"));
  box.gpurr({"calibrate", "t.gpurr", "--from", sourcePath("traces/samples/resnet50.gpurr"), "-o", "c.gpurr"}).expect();
  CHECK(box.info("c.gpurr")["runs"].size() > 1);

  box.write("gpu.json", R"({"name": "small", "arch": "sm_90", "sm_count": 10})");
  const nlohmann::json small =
      box.gpurr({"replay", "t.gpurr", "--device", "gpu.json", "--placement", "--json"}).expect().json();
  CHECK(small["launches"][0]["blocks_per_sm"].size() == 10);
  CHECK(small["expected_error"].is_null());
  box.write("gpu.json", R"({"name": "small", "arch": "sm_90"})");
  CHECK_THAT(box.gpurr({"replay", "t.gpurr", "--device", "gpu.json"}).expect(2).err, has("'sm_count' is missing"));
}

}  // namespace gpurr::test
