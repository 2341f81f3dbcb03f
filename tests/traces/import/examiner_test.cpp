#include "gpu/device_file.h"
#include "tests/traces/import/profiles.h"

namespace gpurr::test {
namespace {

std::string benchmark(std::string_view kind, std::string_view more) {
  return format(
      R"({{"filename": "./bin/{}.so", "thread_count": 1024, "block_count": 2, "comment": "a", "comment": "b", {}}})",
      kind, more);
}

std::string configuration(const std::vector<std::string>& benchmarks,
                          std::string_view more = R"("max_iterations": 1)") {
  return format(R"({{"name": "test", "cuda_device": 0, {}, "benchmarks": [{}]}})", more, joined(benchmarks));
}

std::vector<Nanoseconds> issuesOf(const Trace& trace) {
  std::vector<Nanoseconds> issues;
  for (const Operation& operation : trace.operations) issues.push_back(operation.issued);
  return issues;
}

}  // namespace

TEST_CASE("the examiner's benchmarks become streams of timed blocks") {
  const Imported imported = importText(configuration(
      {benchmark("timer_spin",
                 R"("label": "late", "additional_info": 5000, "release_time": 0.25, "stream_priority": -1)"),
       benchmark("sharedmem_timer_spin", R"("additional_info": {"duration": 7000, "shared_memory_size": 4096})"),
       benchmark("timer_spin_default_stream", R"("relase_time": 1)"),
       benchmark("cpu_random_walk", R"("data_size": 8)")}));
  const Trace& trace = imported.trace;
  CHECK(issuesOf(trace) == std::vector<Nanoseconds>{0ns, 0ns, 250ms});
  const std::vector<Launch> launches = all<Launch>(trace);
  CHECK(trace[launches.at(0).function].attribute(FunctionAttribute::staticSharedBytes) == 16384);
  CHECK(launches.at(1).blockTime == 10ms);
  CHECK(launches.at(2) == Launch{.grid = {2}, .block = {1024}, .blockTime = 5us});
  CHECK(trace[launches.at(2).function].name == "late");
  CHECK(trace[trace.operations[0].stream] == Stream{Stream::Kind::blocking});
  CHECK(trace[trace.operations[1].stream] == Stream{Stream::Kind::legacy});
  CHECK(trace[trace.operations[2].stream] == Stream{Stream::Kind::nonBlocking, -1});
  CHECK_THAT(notesOf(imported), has("cpu_random_walk is left out") && has("pace=recorded"));
  CHECK_THAT(notesOf(imported), has("'relase_time' is unknown") && !has("comment"));
}

TEST_CASE("the examiner's masks disable TPCs, and a kernel's own comes before its stream's") {
  const Trace trace = importText(configuration({benchmark("multikernel", R"("sm_mask": "~0x3", "additional_info": [
      {"duration": 1}, {"duration": 1, "sm_mask": "0xfffffffffffffffb"}])")}),
                                 {loadDevice("a100")})
                          .trace;
  CHECK(formatSms(all<Launch>(trace).at(0).allowedSms) == "0-3");
  CHECK(formatSms(all<Launch>(trace).at(1).allowedSms) == "4-5");
}

TEST_CASE("the examiner's delays and iterations give times of issue") {
  const std::string spin = benchmark("timer_spin", R"("additional_info": 400000000)");
  const auto issues = [](const std::string& text) { return issuesOf(importText(text).trace); };
  CHECK(issues(configuration({spin}, R"("max_iterations": 0, "max_time": 1)")) ==
        std::vector<Nanoseconds>{0ms, 400ms, 800ms});
  CHECK(issues(configuration({benchmark("multikernel", R"("additional_info": [
      {"duration": 1000000, "block_count": 265}, {"duration": 1, "delay": 0.5, "copy_in_count": 8}])")})) ==
        std::vector<Nanoseconds>{0ms, 502ms, 502ms});
  CHECK(issues(configuration({benchmark("stream_action", R"("additional_info": {"actions": [
      {"type": "kernel", "parameters": {"duration": 1000000}}, {"type": "malloc", "delay": 0.25},
      {"type": "memset", "delay": 0.25, "parameters": {"size": 8}}]})")})) == std::vector<Nanoseconds>{0ms, 500ms});

  const Trace together = importText(configuration({spin, benchmark("timer_spin", R"("additional_info": 5)")},
                                                  R"("max_iterations": 2, "sync_every_iteration": true)"))
                             .trace;
  CHECK(planOf(together).steps.at(3).after == std::vector{StepId{0}});
}

TEST_CASE("a configuration of the examiner that cannot be modelled is refused with the cause") {
  CHECK_THAT(complaintAbout(configuration({benchmark("mandelbrot", R"("data_size": 9)")})),
             has("benchmark 0: the configuration does not say how long") && has("gpurr record"));
  CHECK_THAT(complaintAbout(configuration({benchmark("stream_action", R"("additional_info": {"actions": [
      {"type": "memcpy", "parameters": {"size": 8, "direction": "up"}}]})")})),
             has("'direction' should be"));
  CHECK_THAT(complaintAbout(configuration({benchmark("timer_spin", R"("max_iterations": 0)")})), has("never ends"));
  CHECK_THAT(complaintAbout(configuration({benchmark("timer_spin", R"("sm_mask": "~0")")})), has("leaves no SM"));
  CHECK_THAT(complaintAbout(configuration({benchmark("timer_spin", R"("release_time": -1)")})), has("'release_time'"));
  CHECK_THAT(complaintAbout(configuration({benchmark("timer_spin", R"("max_iterations": 1e12)")})), has("limited to"));
}

}  // namespace gpurr::test
