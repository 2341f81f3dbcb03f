// Profiles whose work overlaps, or waits for what they do not name.
#include "support/text.h"
#include "tests/replayer/simulator/scenarios.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"

namespace gpurr::test {
namespace {

// Times are in microseconds.
struct Profiled {
  double issued = 0;
  double start = 0;
  double duration = 0;
  int stream = 7;
  int blocks = 264;
  int threads = 256;
  int registers = 32;
  int sharedBytes = 0;
};

// The kernels of a graph share one call.
Trace profileOf(const std::vector<Profiled>& kernels, bool isOneGraph = false) {
  constexpr double kEpoch = 1e6;
  std::vector<std::string> events;
  for (const Profiled& kernel : kernels) {
    const size_t correlation = isOneGraph ? 1 : events.size() + 1;
    if (!isOneGraph || events.empty()) {
      events.push_back(format(
          R"({{"ph": "X", "cat": "cuda_runtime", "name": "{}", "ts": {}, "dur": 3, "args": {{"correlation": {}}}}})",
          isOneGraph ? "cudaGraphLaunch" : "cudaLaunchKernel", kEpoch + kernel.issued, correlation));
    }
    events.push_back(format(R"({{"ph": "X", "cat": "kernel", "name": "k", "ts": {}, "dur": {}, "args": {{"device": 0,
                                "stream": {}, "correlation": {}, "grid": [{}, 1, 1], "block": [{}, 1, 1],
                                "registers per thread": {}, "shared memory": {}}}}})",
                            kEpoch + kernel.start, kernel.duration, kernel.stream, correlation, kernel.blocks,
                            kernel.threads, kernel.registers, kernel.sharedBytes));
  }
  return importText(R"({"traceEvents": [)" + joined(events) + "]}", {.device = h100()}).trace;
}

double microsecondsOn(const Trace& trace, const std::string& partition, bool isPaced = false) {
  return sim::asSimTime(simulate(planOf(trace, partition, {.isPaced = isPaced})).meanTotal()) / 1000;
}

}  // namespace

TEST_CASE("a long exchange beside kernels that leave it room takes what was measured, and longer without that room") {
  std::vector<Profiled> kernels = {{0, 100, 4100, 27, 20, 800, 72}};
  for (int layer = 0; layer < 4; ++layer) {
    kernels.push_back({10.0 + 10 * layer, 105.0 + 1020 * layer, 900, 7, 112, 384, 168, 203'776});
    kernels.push_back({15.0 + 10 * layer, 1007.0 + 1020 * layer, 116, 7, 8192});
  }
  const Trace trace = profileOf(kernels);
  CHECK(microsecondsOn(trace, "all", GENERATE(false, true)) == Approx(4100).epsilon(0.01));
  // A product then needs a second wave while the exchange lasts.
  CHECK(microsecondsOn(trace, "112") > 1.15 * 4100);
}

TEST_CASE("dependent launches count from the end of the one before, and the run says so") {
  std::vector<Profiled> kernels;
  for (int step = 0; step < 10; ++step) kernels.push_back({4.0 * step, 100.0 + 10 * step, 18});
  const Trace trace = profileOf(kernels);
  CHECK(microsecondsOn(trace, "all", GENERATE(false, true)) == Approx(108).epsilon(0.01));
  CHECK(microsecondsOn(trace, "16") > 200);
  CHECK_THAT(joined(textsOf(simulate(planOf(trace)).info.notes)), has("9 launches started before"));
}

TEST_CASE("the nodes of a profiled graph keep their own short gaps") {
  std::vector<Profiled> nodes;
  for (int node = 0; node < 20; ++node) nodes.push_back({0, 10 + 2.25 * node, 2, 7, 8});
  CHECK(microsecondsOn(profileOf(nodes, true), "all", GENERATE(false, true)) == Approx(44.75).epsilon(0.01));
}

TEST_CASE("queued work that started as another stream's ended waits for that work under a mask too") {
  const Profiled wide{0, 10, 1000, 7, 26'400};
  const Trace trace = profileOf({wide, {5, 1012, 500, 9, 4}});
  CHECK(microsecondsOn(trace, "all") == Approx(1502).epsilon(0.01));
  CHECK(microsecondsOn(trace, "66") == Approx(microsecondsOn(profileOf({wide}), "66") + 502).epsilon(0.01));
}

TEST_CASE("a host's idle time is kept only when paced, and a mask uses it up before it adds to the total") {
  const Trace trace = profileOf({{0, 8, 100, 7, 26'400}, {1000, 1008, 100, 7, 4}});
  CHECK(microsecondsOn(trace, "all") == Approx(201).epsilon(0.01));
  CHECK(microsecondsOn(trace, "all", true) == Approx(1100).epsilon(0.01));
  CHECK(microsecondsOn(trace, "66", true) == Approx(1100).epsilon(0.01));
  CHECK(microsecondsOn(trace, "4", true) > 1500);
}

TEST_CASE("work that the driver held up is as late again when paced") {
  const Trace trace = profileOf({{0, 8, 100}, {200, 900, 100}, {1100, 1108, 100}, {1300, 2000, 100}});
  CHECK(microsecondsOn(trace, "all", true) == Approx(2092).epsilon(0.005));
  CHECK(microsecondsOn(trace, "all") < 410);
}

}  // namespace gpurr::test
