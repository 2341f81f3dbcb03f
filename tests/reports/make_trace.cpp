// Writes the made-up traces that the checks and benchmarks beside this file need.
// Usage: make-trace hostile|blocks|LAUNCHES SEED FILE

#include <cstdio>
#include <random>

#include "support/format.h"
#include "tests/support/h100.h"
#include "tests/support/sketch.h"

namespace gpurr::test {
namespace {

using namespace std::chrono_literals;

void placeBlocks(Trace& trace) {
  Run& run = trace.runs.back();
  trace.forEachOperation([&](OperationId id, const Operation& operation) {
    const int64_t blocks = operation.as<Launch>()->grid.x;
    for (int64_t block = 0; block < blocks; ++block) {
      run.placement[id].sms.push_back(static_cast<SmId>(block % h100().profile.smCount()));
      run.placement[id].starts.push_back(*run.durationOf(id) * block / blocks);
    }
  });
}

// Names that would be markup or a formula if they were not escaped. Two streams overlap on every SM.
Trace hostile(uint32_t seed) {
  Sketch sketch;
  for (const char* name : {"</script><script>window.hacked=1</script>", "<img src=x onerror=hacked=1><!--",
                           "=1+1,\"x\"\n@y", "a|b`c [d](e) @f", "]]>&amp;\x1b[2J\xff"})
    sketch.launch({.name = name, .duration = 100us * seed});
  Trace& trace = sketch.trace();
  const OperationId beside = sketch.launch({.name = "beside", .stream = 1});
  trace.runs.back().repetitions.front() = [&] {
    Repetition times;
    for (uint64_t id = 0; id < number(beside); ++id)
      times.set(OperationId{id}, *trace.runs.back().repetitions[0][OperationId{id}]);
    times.set(beside, {50us, 250us});
    return times;
  }();
  trace.runs.back().info.partition = "<b>all</b>";
  trace.ranges = {{.name = "-2</td>`", .end = OperationId{2}}};
  placeBlocks(trace);
  return trace;
}

Trace millionBlocks() {
  Sketch sketch;
  for (int launch = 0; launch < 1000; ++launch)
    sketch.launch({.name = format("kernel{}", launch % 30), .blocks = 1000});
  placeBlocks(sketch.trace());
  return sketch.trace();
}

// The ResNet-50 sample's launches over and over, with their arguments and QMDs, in 20 repetitions with jitter.
// The seed also decides which launch in ten thousand is left out.
Trace manyLaunches(uint64_t count, uint32_t seed) {
  const Trace sample = loadTrace(File::openToRead(sourcePath("traces/samples/resnet50.gpurr")));
  Trace trace = sample;
  trace.operations.clear();
  trace.ranges.clear();
  trace.runs = {{{.origin = RunOrigin::hardware}, std::vector<Repetition>(20)}};
  std::minstd_rand random(seed);
  for (uint64_t next = 0; trace.operations.size() < count; ++next) {
    const OperationId id{next % sample.operations.size()};
    if (sample[id].as<Launch>() == nullptr || random() % 10'000 == 0) continue;
    const Nanoseconds usual = sample.runs.front().durationOf(id).value();
    for (Repetition& times : trace.runs.back().repetitions)
      times.set(OperationId{trace.operations.size()},
                {times.total(), times.total() + usual + 32ns * static_cast<int>(random() % 8)});
    trace.operations.push_back(sample[id]);
  }
  return trace;
}

int run(const std::vector<std::string>& words) {
  if (words.size() != 3) {
    std::fputs("usage: make-trace hostile|blocks|LAUNCHES SEED FILE\n", stderr);
    return 2;
  }
  const auto seed = static_cast<uint32_t>(std::stoul(words[1]));
  const Trace trace = words[0] == "hostile"  ? hostile(seed)
                      : words[0] == "blocks" ? millionBlocks()
                                             : manyLaunches(std::stoull(words[0]), seed);
  saveTrace(trace, Data::drop, File::createPrivate(words[2]));
  return 0;
}

}  // namespace
}  // namespace gpurr::test

int main(int argc, char** argv) { return gpurr::test::run({argv + 1, argv + argc}); }
