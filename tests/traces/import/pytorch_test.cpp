#include "support/json_erasure.h"
#include "tests/support/h100.h"
#include "tests/traces/import/profiles.h"

namespace gpurr::test {
namespace {

std::string named(std::string_view name, std::string_view start, int duration, int correlation,
                  std::string_view pid = "0") {
  return event("kernel", name, start, duration, launchArguments(7, correlation), pid);
}

Imported importOnH100(const std::vector<std::string>& events) { return importText(profile(events), {h100()}); }

}  // namespace

TEST_CASE("annotations and steps become ranges, by when the host issued the work") {
  const Trace trace =
      importOnH100({call("cudaLaunchKernel", "10", 1), named("first", "100", 50, 1), call("cudaLaunchKernel", "20", 2),
                    named("second", "150", 50, 2), event("user_annotation", "decode", "15", 10, ""),
                    event("gpu_user_annotation", "decode", "150", 50, ""),
                    event("user_annotation", "idle", "100", 100, ""), event("cpu_op", "ProfilerStep#3", "0", 30, "")})
          .trace;
  CHECK(rangesOf(trace) == std::vector<std::string>{"decode: second", "ProfilerStep#3: first second"});
}

TEST_CASE("launches of a graph become graphs, and those with the same kernels are of one graph") {
  const Trace trace = importOnH100({call("cudaGraphLaunch", "0", 1), named("a", "10", 2, 1), named("b", "13", 2, 1),
                                    call("cudaGraphLaunch", "20", 2), named("c", "30", 2, 2),
                                    call("cudaGraphLaunch", "40", 3), named("a", "50", 2, 3), named("b", "53", 2, 3),
                                    call("cudaLaunchKernel", "60", 4), named("d", "70", 2, 4)})
                          .trace;
  CHECK(all<GraphLaunch>(trace) == std::vector<GraphLaunch>{{0}, {1}, {0}});
  CHECK(std::ranges::count(trace.operations, true, &Operation::isGraphNode) == 5);
}

TEST_CASE("a Python frame that PyTorch did not escape does not cost the file") {
  const std::string name =
      GENERATE(R"(pkg\model\layers.py(12): forward)", "config.py(0): \x01", "x = make(\"a\")\n(1)");
  const Imported imported =
      importOnH100({named("a", "10", 2, 1), event("python_function", name, "0", 5, ""), named("b", "20", 2, 2)});
  CHECK(all<Launch>(imported.trace).size() == 2);
  CHECK_THAT(notesOf(imported), has("Python frames"));
  CHECK_THAT(complaintAbout(profile({named(name, "10", 2, 1)})), has("not JSON"));
}

TEST_CASE("skipping a frame's text never takes another event with it") {
  const std::string unusual = R"({"cat": "python_function", "name": "a\b\m", "ts": 0})";
  CHECK_THAT(complaintAbout(profile({unusual, named("a", "10", 2, 1), named("b", "20", 2, 2)})), has("not JSON"));
}

TEST_CASE("text is erased alike wherever its pieces end") {
  const std::string text = "a<<b\n>>c<<keep!>>d<<e<<f>>g<<h";
  for (size_t size = 1; size <= text.size(); ++size) {
    JsonEraser eraser({"<<", ">>", "!"});
    std::string result;
    for (size_t at = 0; at < text.size(); at += size) result += eraser.pass(text.substr(at, size), false);
    CHECK(result + eraser.pass("", true) == "a<<>>\nc<<keep!>>d<<e<<>>g<<h");
  }
}

TEST_CASE("work with an impossible time is left out or cut, with a note and a gap") {
  std::vector<std::string> events = {named("first", "5000000000000", 100, 1), named("second", "5000000000110", 25, 2),
                                     named("third", "5000000000135", 25, 3)};
  CHECK(importOnH100(events).notes.empty());
  std::string note = "1 kernel, copy or fill has no possible start or duration";
  SECTION("no timestamp") { events.push_back(named("untimed", "0", 0, 4)); }
  SECTION("a negative duration") { events.push_back(named("unfinished", "5000000000200", -200, 4)); }
  SECTION("longer than the work after it") {
    events.push_back(named("damaged", "5000000000102", 3'000'000, 4));
    note = "outlasts later work";
  }
  const Imported imported = importOnH100(events);
  CHECK(measuredTotalOf(imported.trace) == 160us);
  CHECK_THAT(notesOf(imported), has(note));
  CHECK_FALSE(imported.trace.gaps.none());
}

TEST_CASE("merged ranks stay apart, though their GPUs have one number") {
  const std::string merged =
      profile({named("a", "10", 100, 1, R"("[rank0] 0")"), named("b", "112", 50, 2, R"("[rank0] 0")"),
               named("c", "10", 70, 1, R"("[rank1] 0")")});
  const Imported imported = importText(merged, {h100()});
  CHECK(measuredTotalOf(imported.trace) == 152us);
  CHECK_THAT(notesOf(imported), has("from process rank1") && has("holds rank0"));
  CHECK(measuredTotalOf(importText(merged, {.device = h100(), .process = "rank1"}).trace) == 70us);
}

}  // namespace gpurr::test
